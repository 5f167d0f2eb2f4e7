"""The words that commands are made of, and how a name in a URL falls into words."""

import re


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A verb's strength is how little else it takes to make a command of it.
STRONG_VERBS = word_set("""
    delete destroy remove trash untrash undelete purge approve unapprove activate deactivate unsubscribe unpublish
    loeschen löschen supprimer eliminar verwijderen
""")
# These are titles as often as commands (/install, /subscribe), so they need a record or a parameter such as `action`.
WEAK_VERBS = word_set("""
    del erase restore disapprove reject spam unspam enable disable install uninstall subscribe unsub optout publish ban
    unban unblock suspend revoke cancel rollback revert unwatch follow unfollow vote upvote downvote unlike markread
    markpatrolled toggle impersonate borrar add unarchive flag lock unlock close reopen accept confirm reset clear empty
    flush duplicate clone mark hide pin unpin send resend promote demote
""")
# And these mostly choose what to show (/watch?v=5, ?op=like), so they count only after a record, as in /posts/5/like.
VIEW_VERBS = word_set("archive watch block like")
VERBS = STRONG_VERBS | WEAK_VERBS

# What stands beside a verb in a command, and seldom fills a title.
OBJECTS = word_set("""
    account user customer member profile post comment item product entry file page image photo message topic thread blog
    cart basket wishlist session id all everywhere my do confirm from to wp j spring security
""")

_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")
_LOG_OUT = re.compile(
    r"(log|sign)(out|off)|endsession|slo|abmelden|ausloggen|(se)?d[eé]connecter|d[eé]connexion|uitloggen|afmelden"
    r"|cerrarsesi[oó]n|wyloguj|loggaut|logud|disconnetti|выйти|выход|ログアウト|退出登录|로그아웃"
)
_LONGEST_LABEL = 60


def words_of(name: str) -> list[str]:
    """`deletePost`, `delete_post` and `deletepost` alike."""
    words = []
    for word in _WORD.findall(name):
        words += _unglued(word.lower())
    return words


def _unglued(word: str) -> list[str]:
    for verb in STRONG_VERBS:
        if word.startswith(verb) and word[len(verb) :] in OBJECTS:
            return [verb, word[len(verb) :]]
    if word.endswith("logout") and word.removesuffix("logout") in OBJECTS:
        return [word.removesuffix("logout"), "logout"]
    return [word]


def names_log_out(name: str) -> bool:
    """For a path segment, a parameter or its value: `logout`, `sign_out`, `customer-logout`."""
    words = words_of(name)
    return bool(_LOG_OUT.fullmatch("".join(words)) or _LOG_OUT.fullmatch("".join(w for w in words if w not in OBJECTS)))


def says_log_out(label: str) -> bool:
    """For the text of a link or a button, which may go on to name the user: "Log out (alice)"."""
    words = words_of(label) if len(label) < _LONGEST_LABEL else []
    return len(words) <= 5 and any(_LOG_OUT.fullmatch("".join(words[:count])) for count in (1, 2))

"""Which links act. The cases are model-labelled."""

import pytest

from crawler.core.actions import Actions, Sign

ORIGIN = "https://example.com"
VISITOR, MEMBER = Actions(), Actions(has_credentials=True)

ALWAYS = {
    "/wp-login.php?action=logout&_wpnonce=5f3a": Sign.LOG_OUT,
    "/?logout": Sign.LOG_OUT,
    "/ucp.php?mode=logout&sid=1": Sign.LOG_OUT,
    "/index.php?option=com_users&task=user.logout": Sign.LOG_OUT,
    "/index.php?mylogout=": Sign.LOG_OUT,
    "/comment.php?action=deletecomment&c=4": Sign.COMMAND,
    "/comment.php?action=approvecomment&c=4": Sign.COMMAND,
    "/post.php?post=4&action=trash": Sign.COMMAND,
    "/themes.php?action=activate&stylesheet=x": Sign.COMMAND,
    "/index.php?title=Roses&ACTION=Delete": Sign.COMMAND,
    "/index.php?title=Roses&action=%64elete": Sign.COMMAND,
    "/news?unsubscribe=ann@example.com": Sign.COMMAND,
    "/cart/?remove_item=9ab": Sign.COMMAND,
    "/shop/?add_to_wishlist=7": Sign.COMMAND,
    "/list?id=3;do=delete": Sign.COMMAND,
    "/?action=deletefile&f=1": Sign.COMMAND,
    "/?delete_file=a.txt": Sign.COMMAND,
    "/x?ccm_token=1": Sign.TOKEN,
    "/x?SecurityID=1": Sign.TOKEN,
    "/x?token=ZkBnQwrTyLmPaXcVbNmKjHgF": Sign.TOKEN,
    "/x?_wpnonce=5f3a": Sign.TOKEN,
    "/x?csrfmiddlewaretoken=a": Sign.TOKEN,
    "/x?authenticity_token=a": Sign.TOKEN,
    "/course/view.php?id=2&sesskey=Ab3": Sign.TOKEN,
    "/flag/bookmark/7?token=Zk3n9-Qw8rTy2LmP0aXc": Sign.TOKEN,
    "/index.php?0123456789abcdef0123456789abcdef=1": Sign.TOKEN,
}
WITH_CREDENTIALS = {
    "/logout": Sign.LOG_OUT,
    "/users/sign_out": Sign.LOG_OUT,
    "/Account/LogOff": Sign.LOG_OUT,
    "/logout.php": Sign.LOG_OUT,
    "/my-account/customer-logout/": Sign.LOG_OUT,
    "/konto/abmelden": Sign.LOG_OUT,
    "/compte/d%C3%A9connexion": Sign.LOG_OUT,
    "/wiki/Special:UserLogout": Sign.LOG_OUT,
    "/index.php?title=Special:UserLogout&returnto=Roses": Sign.LOG_OUT,
    "/index.php?route=account/logout": Sign.LOG_OUT,
    "/?logintype=logout": Sign.LOG_OUT,
    "/index.php/Spezial:Abmelden": Sign.LOG_OUT,
    "/j_spring_security_logout": Sign.LOG_OUT,
    "/logout-all": Sign.LOG_OUT,
    "/connect/endsession": Sign.LOG_OUT,
    "/saml/slo": Sign.LOG_OUT,
    "/deletepost.php?id=5": Sign.COMMAND,
    "/?a=delete&id=5": Sign.COMMAND,
    "/delete-my-account": Sign.COMMAND,
    "/delete_blog_post/5": Sign.COMMAND,
    "/remove-from-cart/5": Sign.COMMAND,
    "/cart/clear": Sign.COMMAND,
    "/viewforum.php?f=2&hash=0a1b2c3d": Sign.TOKEN,
    "/trash/": Sign.COMMAND,
    "/activate": Sign.COMMAND,
    "/posts/5/delete": Sign.COMMAND,
    "/posts/5/archive": Sign.COMMAND,
    "/category/delete/5": Sign.COMMAND,
    "/deletePost.aspx?id=5": Sign.COMMAND,
    "/delete-account": Sign.COMMAND,
    "/cart/add/3": Sign.COMMAND,
    "/wishlist/index/x/form_key/Ab12/": Sign.TOKEN,
    "/wp-admin/": Sign.ADMIN_AREA,
    "/blog/wp-admin/edit.php": Sign.ADMIN_AREA,
    "/administrator/index.php": Sign.ADMIN_AREA,
    "/de/admin/content": Sign.ADMIN_AREA,
    "/index.php/Special:Block/Ann": Sign.ADMIN_AREA,
}
NEVER = [
    "/guide/install/",
    "/subscribe/",
    "/components/toggle/",
    "/news/123/smoking-ban",
    "/news/123/del-mar",
    "/tag/trash/page/2/",
    "/bills?vote_id=12",
    "/es/buscar?del=2024-01-01&al=2024-02-01",
    "/search?op=like&q=a",
    "/download?install=linux",
    "/shop?color_mode=clear",
    "/acts?act=smoking-ban",
    "/sql-delete.html",
    "/docs/15/sql-delete.html",
    "/delete.html",
    "/admin.html",
    "/docs/admin/users",
    "/blog/how-to-log-out",
    "/blog/how-to-log-out?page=2",
    "/2024/05/delete-files/",
    "/tag/trash/",
    "/wiki/Delete",
    "/index.php?title=Trash&action=history",
    "/search?q=delete",
    "/?tag=unsubscribe",
    "/watch?v=5",
    "/archive/2024",
    "/news?mode=archive",
    "/coin?token=BTC",
    "/coin?token=0x6b175474e89094c44da98b954eedeac495271d0f",
    "/voir?annonce=12",
    "/list?pageToken=Zk3n9-Qw8rTy2LmP0aXc",
    "/index.php?id=7&action=view",
]


@pytest.mark.parametrize(("target", "sign"), ALWAYS.items())
def test_a_query_that_acts_does_so_for_anyone(target, sign):
    assert VISITOR.sign(ORIGIN + target, is_own=True) is sign


@pytest.mark.parametrize(("target", "sign"), WITH_CREDENTIALS.items())
def test_a_path_acts_only_where_credentials_go(target, sign):
    assert MEMBER.sign(ORIGIN + target, is_own=True) is sign
    assert MEMBER.sign(ORIGIN + target, is_own=False) is None
    assert VISITOR.sign(ORIGIN + target, is_own=True) is None


@pytest.mark.parametrize("target", NEVER)
def test_a_page_about_such_things_does_not_act(target):
    assert MEMBER.sign(ORIGIN + target, is_own=True) is None


def test_a_key_for_reading_is_no_action_in_what_a_page_loads():
    assert MEMBER.sign(f"{ORIGIN}/photo.jpg?token=Zk3n9-Qw8rTy2LmP0aXc", is_own=True, is_loaded=True) is None


def test_the_admin_area_of_a_site_in_a_folder():
    assert Actions((), True, "/shop/").sign(f"{ORIGIN}/shop/admin/orders", is_own=True) is Sign.ADMIN_AREA


@pytest.mark.parametrize(
    ("actions", "headers", "body", "sign"),
    [
        (VISITOR, {}, '{"query": "mutation { deletePost(id: 5) }"}', Sign.WRITE),
        (VISITOR, {}, "action=delete&id=5", Sign.COMMAND),
        (MEMBER, {"x-csrf-token": "a"}, '{"read": true}', Sign.TOKEN),
        (MEMBER, {"X-HTTP-Method-Override": "DELETE"}, "", Sign.WRITE),
        (MEMBER, {}, '--b\r\nContent-Disposition: form-data; name="action"\r\n\r\ndelete\r\n--b--', Sign.COMMAND),
        (MEMBER, {}, "action=heartbeat&_nonce=5f3a", Sign.TOKEN),
        (MEMBER, {"x-csrf-token": "a"}, '{"query": "query { posts { title } }"}', None),
        (MEMBER, {}, '{"search": "how to delete"}', None),
        (VISITOR, {}, "action=load_more&nonce=5f3a", None),
    ],
)
def test_which_posts_of_a_script_act(actions, headers, body, sign):
    assert actions.sign_of_post(f"{ORIGIN}/api", headers, body.encode(), is_own=True) is sign

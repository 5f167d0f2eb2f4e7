"""The well-known crawlers, and how far a request in a log is known to come from one."""

from enum import StrEnum
from typing import NamedTuple


class Verification(StrEnum):
    VERIFIED = "verified"  # the address is in its operator's list
    NOT_IN_LIST = "not-in-list"  # an impostor, or an address that the operator has since given up
    NOT_CHECKED = "not-checked"  # there was no list for its operator, or the log has only a proxy's address


class Purpose(StrEnum):
    SEARCH = "search"  # to block it costs visitors
    TRAINING = "training"  # to block it is a choice
    USER = "user"  # an assistant that fetches a page because a person asked
    OTHER = "other"  # advertising, previews and marketing tools


class KnownCrawler(NamedTuple):
    name: str  # as robots.txt names it
    operator: str
    purpose: Purpose
    stand_in: str = ""  # whose rules it follows where none name it

    @property
    def key(self) -> str:
        """Its name in the store and in JSON."""
        return self.name.lower()


# Those whose access to the site is audited.
CRAWLERS = (
    KnownCrawler("Googlebot", "Google", Purpose.SEARCH),
    KnownCrawler("bingbot", "Microsoft", Purpose.SEARCH),
    KnownCrawler("Applebot", "Apple", Purpose.SEARCH, stand_in="Googlebot"),
    KnownCrawler("OAI-SearchBot", "OpenAI", Purpose.SEARCH),
    KnownCrawler("Claude-SearchBot", "Anthropic", Purpose.SEARCH),
    KnownCrawler("PerplexityBot", "Perplexity", Purpose.SEARCH),
    KnownCrawler("meta-webindexer", "Meta", Purpose.SEARCH),
    KnownCrawler("Amzn-SearchBot", "Amazon", Purpose.SEARCH),
    KnownCrawler("MistralAI-Index", "Mistral", Purpose.SEARCH),
    KnownCrawler("DuckAssistBot", "DuckDuckGo", Purpose.SEARCH),
    KnownCrawler("GPTBot", "OpenAI", Purpose.TRAINING),
    KnownCrawler("ClaudeBot", "Anthropic", Purpose.TRAINING),
    KnownCrawler("Google-Extended", "Google", Purpose.TRAINING),
    KnownCrawler("Applebot-Extended", "Apple", Purpose.TRAINING),
    KnownCrawler("meta-externalagent", "Meta", Purpose.TRAINING),
    KnownCrawler("Amazonbot", "Amazon", Purpose.TRAINING),
    KnownCrawler("MistralAI-Training", "Mistral", Purpose.TRAINING),
    KnownCrawler("CCBot", "Common Crawl", Purpose.TRAINING),
    KnownCrawler("Bytespider", "ByteDance", Purpose.TRAINING),
)
SEARCH_CRAWLERS = [crawler for crawler in CRAWLERS if crawler.purpose is Purpose.SEARCH]

_ONLY_IN_ROBOTS_TXT = ("Google-Extended", "Applebot-Extended")
_ONLY_IN_LOGS = (
    KnownCrawler("DuckDuckBot", "DuckDuckGo", Purpose.SEARCH),
    KnownCrawler("YandexBot", "Yandex", Purpose.SEARCH),
    KnownCrawler("Baiduspider", "Baidu", Purpose.SEARCH),
    KnownCrawler("SeznamBot", "Seznam", Purpose.SEARCH),
    KnownCrawler("PetalBot", "Huawei", Purpose.SEARCH),
    KnownCrawler("ChatGPT-User", "OpenAI", Purpose.USER),
    KnownCrawler("Claude-User", "Anthropic", Purpose.USER),
    KnownCrawler("Perplexity-User", "Perplexity", Purpose.USER),
    KnownCrawler("Google-Agent", "Google", Purpose.USER),
    KnownCrawler("Google-NotebookLM", "Google", Purpose.USER),
    KnownCrawler("meta-externalfetcher", "Meta", Purpose.USER),
    KnownCrawler("Amzn-User", "Amazon", Purpose.USER),
    KnownCrawler("MistralAI-User", "Mistral", Purpose.USER),
    KnownCrawler("GoogleOther", "Google", Purpose.OTHER),
    KnownCrawler("Google-InspectionTool", "Google", Purpose.OTHER),
    KnownCrawler("Storebot-Google", "Google", Purpose.OTHER),
    KnownCrawler("AdsBot-Google", "Google", Purpose.OTHER),
    KnownCrawler("AhrefsBot", "Ahrefs", Purpose.OTHER),
    KnownCrawler("SemrushBot", "Semrush", Purpose.OTHER),
    KnownCrawler("MJ12bot", "Majestic", Purpose.OTHER),
)
# Those whose requests are counted, by their keys.
LOGGED_CRAWLERS = {
    crawler.key: crawler for crawler in (*CRAWLERS, *_ONLY_IN_LOGS) if crawler.name not in _ONLY_IN_ROBOTS_TXT
}
GOOGLEBOT = LOGGED_CRAWLERS["googlebot"]

from crawler.audit.facts import Link, Page
from crawler.audit.rule import IMAGES, NOTICE, WARNING, link_rule, target_rule
from crawler.core.records import ImageLacks, Reason
from crawler.core.text import width


@link_rule(WARNING, IMAGES)
def image_alt_missing(link: Link, _: float) -> str | None:
    """Image without alt text.

    Why: People who cannot see it, and image search, learn nothing of it.
    Fix: Describe it in the alt attribute, or write alt="" if it is only decoration.
    """
    return "" if ImageLacks.ALT in link.extra else None


@link_rule(NOTICE, IMAGES, 100, "characters")
def image_alt_long(link: Link, limit: float) -> str | None:
    """Long alt text.

    Why: It is read aloud in one piece, and can look like keyword stuffing.
    Fix: Keep it to a phrase, and put the rest in a caption.
    """
    return link.anchor if width(link.anchor) > limit else None


@link_rule(NOTICE, IMAGES, is_optional=True)
def image_title_missing(link: Link, _: float) -> str | None:
    """Image without a title.

    Why: A title shows as a tooltip, and gives image search a little more to go on.
    Fix: Add a title attribute where it would say more than the alt text.
    """
    return "" if ImageLacks.TITLE in link.extra else None


@target_rule(NOTICE, IMAGES, (Reason.RESOURCE, Reason.EXTERNAL, Reason.NOT_HTML), 200, "KB")
def image_large(page: Page, limit: float) -> str | None:
    """Large image.

    Why: Images are most of a page's weight, and often what a visitor waits for.
    Fix: Scale it to the size at which it is shown, and save it as WebP or AVIF.
    """
    return f"{page.size / 1000:,.0f} KB" if page.size and page.size > limit * 1000 else None


@link_rule(NOTICE, IMAGES)
def image_size_missing(link: Link, _: float) -> str | None:
    """Image without width and height.

    Why: The page jumps when the image arrives.
    Fix: Add both attributes, so that the browser can keep room for it.
    """
    return "" if ImageLacks.SIZE in link.extra else None

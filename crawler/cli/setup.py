"""The commands for a first day."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from crawler.cli.app import Flags, command
from crawler.cli.output import say
from crawler.errors import UsageError

_DEMO_FOLDER = Path("nightmap-demo")
_STARTER = """\
# Settings for nightmap. config.example.toml, in its repository, explains every key.

[site]
url = {url}
{site}
[crawl]
# exclude = ["/cart/", "/*?sort="]   # never fetched
# delay = 0.5                        # seconds between requests, for a small server

[gate]
# must_keep = ["/", "/pricing"]      # hold the publish if one of these goes missing

[publish]
dir = {out}   # the web root: sitemaps and the robots.txt line go here
"""


@command("config", "out", "state", "public_url", "quiet")
def init(flags: Flags, url: Annotated[str, typer.Argument(metavar="URL", help="The site's address.")]) -> None:
    """Write a starter nightmap.toml.

    Example: nightmap init www.example.com --out /var/www/html
    """
    from crawler.config.load import DEFAULT_FILE, load

    def quoted(text: object) -> str:
        return json.dumps(str(text), ensure_ascii=False)

    def from_file(folder: str | Path) -> str:
        is_as_typed = "://" in str(folder) or path.parent == Path()
        return quoted(folder if is_as_typed else Path(folder).absolute())

    path = flags.config[-1] if flags.config else DEFAULT_FILE
    settings = load(overrides={"site.url": url, "site.public_url": flags.public_url})
    site = ""
    if flags.public_url:
        site += f"public_url = {quoted(settings.site.public_url)}\n"
    if flags.state:
        site += f"state_dir = {from_file(flags.state)}\n"
    out = from_file(flags.out) if flags.out else '"sitemaps"'
    if flags.out and not flags.state and path.resolve().is_relative_to(Path(flags.out).resolve()):
        raise UsageError(f"{path} and its store would be inside the web root.", "Run this in a folder outside it.")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_STARTER.format(url=quoted(settings.site.url), site=site, out=out))
    except FileExistsError:
        raise UsageError(f"{path} exists already.", "Edit it, or name another file with -c.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    if not flags.quiet:
        say(f"Wrote {path} for {settings.site.url}")
        if settings.crawl.auth:
            say('The password was left out. Put it under [crawl] as auth = "user:${PASSWORD}".')
        if settings.crawl.url_secrets:
            say("The secret in the URL was left out. Add it to site.url from a variable, as in ?token=${TOKEN}.")
        where = f" -c {shlex.quote(str(path))}" if flags.config else ""
        first = "" if flags.out else "set publish.dir to the web root, then "
        say(f"Next: {first}try `nightmap run --dry-run{where}`.")


@command("json", "quiet", "verbose", summarises=True)
def demo(
    flags: Flags,
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to leave it all.")] = _DEMO_FOLDER,
) -> int:
    """Run the whole job on a bundled site with planted faults.

    Example: nightmap demo
    """
    from crawler.cli.closing import close
    from crawler.cli.progress import progress_display
    from crawler.demo import demo

    with progress_display(flags) as on_progress:
        summary = demo(folder, on_progress)
    code = close(summary, flags, advise=False)
    if not (code or flags.quiet or flags.json):
        settings = f"-c {shlex.quote(str(folder / 'nightmap.toml'))}"
        say(f"Open the report, look at {folder / 'www'}/sitemap.xml and robots.txt, then ask why a page was left out:")
        for path in ("/guides/draft.html", "/shop/autumn-sale.html"):
            say(f"  nightmap explain {path} {settings}")
    return code

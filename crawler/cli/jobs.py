"""The commands that crawl or publish."""

from typing import Annotated

import typer

from crawler.cli.app import ALL_FLAGS, Flags, command

SiteUrl = Annotated[str | None, typer.Argument(metavar="[URL]", help="The site, unless the settings name it.")]
RunNumber = Annotated[int | None, typer.Option("--run", metavar="N", help="This run, not the last one.")]
Force = Annotated[bool, typer.Option("--force", help="Publish even if the gate would hold it.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Do not resume, and fetch every page in full.")]


@command(*ALL_FLAGS, summarises=True)
def run(
    flags: Flags,
    url: SiteUrl = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Do everything but publish.")] = False,
    force: Force = False,
    fresh: Fresh = False,
) -> int:
    """The nightly job: crawl, gate and publish.

    Example: nightmap run https://www.example.com/ --out /var/www/html
    """
    from crawler import nightly
    from crawler.cli.closing import close
    from crawler.cli.locate import settings_for
    from crawler.cli.progress import progress_display

    settings = settings_for(flags, url)
    with progress_display(flags) as on_progress:
        summary = nightly.run(settings, dry_run=dry_run, force=force, fresh=fresh, on_progress=on_progress)
    return close(summary, flags, url)


@command(*ALL_FLAGS, summarises=True)
def publish(flags: Flags, url: SiteUrl = None, run: RunNumber = None, force: Force = False) -> int:
    """Gate and publish the last run, without crawling.

    Example: nightmap publish --force --run 12
    """
    from crawler import nightly
    from crawler.cli.closing import close
    from crawler.cli.locate import stored_settings

    return close(nightly.publish(stored_settings(flags, url, run=run), run=run, force=force), flags, url)


@command(*ALL_FLAGS, summarises=True)
def rollback(
    flags: Flags,
    url: SiteUrl = None,
    to: Annotated[int | None, typer.Option("--to", metavar="RUN", help="The files that this run left.")] = None,
) -> int:
    """Put an earlier published set of files back.

    Example: nightmap rollback --to 11
    """
    from crawler import nightly
    from crawler.cli.closing import close
    from crawler.cli.locate import stored_settings

    return close(nightly.rollback(stored_settings(flags, url), to=to), flags, url)

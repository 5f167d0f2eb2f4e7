"""Exports in the shape that Search Console gives them."""

import time
import zipfile
from datetime import UTC, datetime, timedelta

from crawler.imports.search_console.job import import_export
from crawler.store.db import opened

HEADINGS = "Top pages,Clicks,Impressions,CTR,Position"


def day(days_ago):
    return (datetime.now(UTC).date() - timedelta(days_ago)).isoformat()


def pages_csv(clicks, headings=HEADINGS):
    """By URL: clicks, or clicks, impressions and position."""
    rows = {
        url: figures if isinstance(figures, tuple) else (figures, 10 * figures, 5.62) for url, figures in clicks.items()
    }
    return "\n".join([headings, *(f"{url},{c},{i},{c / max(i, 1):.2%},{p}" for url, (c, i, p) in rows.items())])


def performance(clicks, days_ago=2, total=None, filters=""):
    """The members of the zip."""
    days = f"{day(days_ago + 27)},{total or 0},9,1%,3\n{day(days_ago)},0,0,,"
    return {
        "Queries.csv": "Top queries,Clicks,Impressions,CTR,Position\nmoth trap,9,90,10%,3\nhttps://x.test/,1,2,50%,1",
        "Pages.csv": pages_csv(clicks),
        "Devices.csv": "Device,Clicks,Impressions,CTR,Position\nMobile,9,90,10%,3",
        "Search appearance.csv": "Search Appearance,Clicks,Impressions,CTR,Position",
        "Chart.csv": f"Date,Clicks,Impressions,CTR,Position\n{days}",
        "Filters.csv": f"Filter,Value\nSearch type,Web\nDate,Last 28 days\n{filters}",
    }


def indexing(reason, urls, days_ago=2):
    return {
        "Chart.csv": f"Date,Affected pages\n{day(days_ago)},{len(urls)}",
        "Table.csv": "\n".join(["URL,Last crawled", *(f"{url},2026-01-13" for url in urls)]),
        "Metadata.csv": "Property,Value\nSitemap,All known pages" + (f'\nIssue,"{reason}"' if reason else ""),
    }


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def import_file(job, path):
    job.state.mkdir(exist_ok=True)
    with opened(job.state, create=True) as db:
        return import_export(db, job.settings.as_site(), path, time.time())


def import_members(job, members):
    return import_file(job, zipped(job.folder / "export.zip", members))


def import_clicks(job, clicks, **options):
    """By path."""
    return import_members(job, performance({job.url + path[1:]: n for path, n in clicks.items()}, **options))

"""The generated site as a folder of files."""

import hashlib
import os
from pathlib import Path

from benchmarks import folders
from benchmarks.sites.pages import MODIFIED_AT, Site


def folder_of(site: Site) -> Path:
    # A change to the generator shows in any page, and so leads to a new folder.
    fingerprint = hashlib.sha256(site.render(0) + site.render(site.pages - 1)).hexdigest()[:8]
    return folders.cached(f"site-{site.pages}-{fingerprint}", lambda folder: write(site, folder))


def write(site: Site, folder: Path) -> None:
    for number in range(site.pages):
        file = folder / (site.path(number).decode().removeprefix("/") or "index.html")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(site.render(number))
        modified_at = MODIFIED_AT - number * 60
        os.utime(file, (modified_at, modified_at))

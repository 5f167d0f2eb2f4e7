"""Which template each page comes from, as far as the shape of its URL tells."""

import re

import numpy as np

from crawler.core.urls import target_of

_MAX_TEMPLATES = 10_000
_FOLDERS_KEPT = 2  # so that /de/shop/ and /de/blog/ differ
_NUMBER = re.compile(r"(?<=/)\d+(?=/)")
_UNNAMED = 1  # the template of the pages that came after `_MAX_TEMPLATES` was met


def shape_of(url: str) -> str:
    """`/shop/*` for /shop/hat/, `/N/N/*` for /2024/05/moths.html, and `/?cat=*` for /?cat=7."""
    path, _, query = target_of(url).partition("?")
    if query:
        name = query.partition("=")[0]
        return f"{_NUMBER.sub('N', path)}?{name}=*"
    folders = path.rstrip("/").split("/", _FOLDERS_KEPT + 1)[:-1]
    return _NUMBER.sub("N", "/".join(folders) + "/*")


def family_of(shape: str) -> str:
    """`/shop/*/*` for `/shop/boots/*`, since one template often serves each folder under one parent."""
    parts = shape.split("/")
    is_in_subfolder = len(parts) == _FOLDERS_KEPT + 2 and "?" not in shape
    return f"/{parts[1]}/*/*" if is_in_subfolder else shape


class Templates:
    """Each has a number. 0 stands for the URLs that are not pages meant to rank."""

    def __init__(self, size: int) -> None:
        self.of_page = np.zeros(size, np.uint16)  # by URL id
        self.names: dict[int, str] = {}
        self.sizes = [0, 0]  # in pages
        self._numbers: dict[str, int] = {}

    @property
    def pages(self) -> int:
        return sum(self.sizes)

    def add(self, url_id: int, url: str) -> None:
        shape = shape_of(url)
        number = self._numbers.get(shape) or self._new(shape)
        self.of_page[url_id] = number
        self.sizes[number] += 1

    def _new(self, shape: str) -> int:
        if len(self.names) == _MAX_TEMPLATES:
            return _UNNAMED
        number = len(self.sizes)
        self._numbers[shape] = number
        self.names[number] = shape
        self.sizes.append(0)
        return number

"""The kinds of value that settings hold, each with its check."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from crawler.core.records import PAGE_KINDS
from crawler.core.urls import typed_url, without_credentials


class Table(BaseModel):
    """One table of the settings file."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True, defer_build=True)


def _public_url(text: str) -> str:
    url = typed_url(text)
    if url != without_credentials(url):
        raise ValueError("it must not hold a user name or password: put those in crawl.auth")
    return url


def _pattern(text: str) -> str:
    if not text.startswith(("/", "*")):
        raise ValueError(f'"{without_credentials(text)}" must start with / or *, as in robots.txt: "/cart/", "*.pdf$"')
    return text


def _pattern_or_kind(text: str) -> str:
    if text.lower() in PAGE_KINDS:
        return text.lower()
    if not text.startswith(("/", "*")):
        kinds = ", ".join(PAGE_KINDS)
        raise ValueError(f'"{without_credentials(text)}" must be a pattern that starts with / or *, or one of {kinds}')
    return text


def _file_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,120}", text) or text.lower() == "robots.txt":
        raise ValueError("it must be a plain file name (letters, digits, dots, - and _), such as sitemap.xml")
    return text


def _file_pattern(text: str) -> str:
    name, numbers = re.subn(r"\{n\??\}", "1", text)
    if numbers != 1:
        raise ValueError("it must hold {n} or {n?} once, such as sitemap-{n}.xml.gz")
    _file_name(name)
    return text


def _one_line(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise ValueError("it must not hold a line break or another control character")
    return text


def _ascii(text: str) -> str:
    if not text.isascii():
        raise ValueError("an HTTP header can hold only ASCII characters")
    return text


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
ExistingFile = Annotated[Path, AfterValidator(_existing)]
Url = Annotated[str, AfterValidator(_public_url)]
Pattern = Annotated[str, AfterValidator(_pattern)]
PatternOrKind = Annotated[str, AfterValidator(_pattern_or_kind)]
FileName = Annotated[str, AfterValidator(_file_name)]
FilePattern = Annotated[str, AfterValidator(_file_pattern)]
Line = Annotated[str, AfterValidator(_one_line)]
HeaderValue = Annotated[Line, AfterValidator(_ascii)]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,60}$")]
Seconds = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(ge=0)]
Priority = Annotated[float, Field(ge=0, le=1)]
MaxEntries = Annotated[int, Field(ge=1, le=50_000)]
Changefreq = Annotated[Literal["always", "hourly", "daily", "weekly", "monthly", "yearly", "never"], AnyCase]

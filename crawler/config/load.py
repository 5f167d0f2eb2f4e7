"""Read settings from TOML files and the command line, and say plainly what is wrong with them."""

import difflib
import glob
import json
import os
import re
import tomllib
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from crawler.config.secret_urls import Taken, take_secrets, url_secrets
from crawler.config.settings import Settings
from crawler.config.variables import VARIABLE, expand
from crawler.core.urls import typed_url, without_credentials
from crawler.errors import UsageError

DEFAULT_FILE = Path("nightmap.toml")
_BEFORE_A_VALUE = re.compile(r"^[ \t\xa0]*+(?:[\w.-]++[ \t\xa0]*+=[ \t\xa0]*+)?", re.MULTILINE)
MAX_FILE_BYTES = 16 * 1024 * 1024

_PATH_KEYS = (
    "site.state_dir", "site.folder", "publish.dir", "report.logo", "report.path", "notify.metrics_file",
    "crawl.ca_file", "crawl.robots_file", "crawl.scheduler_ca", "crawl.scheduler_cert", "crawl.scheduler_key",
)  # fmt: skip
_TABLES_WITHOUT_SECRETS = ("site", "sitemap", "gate", "publish", "audit", "report")
_KEYS_TO_TELL_WITH = (
    "site.url", "site.folder", "site.public_url", "site.previous_url", "site.state_dir",
    "notify.urls", "notify.metrics_file",
)  # fmt: skip

Tree = dict[str, Any]


def load(
    files: Sequence[str | Path] = (),
    overrides: Mapping[str, object] | None = None,
    fallbacks: Mapping[str, object] | None = None,
    need_secrets: bool = True,
) -> Settings:
    """Settings from `fallbacks`, then each file in turn, then `overrides`. Keys are dotted: `"crawl.delay"`.

    Without `need_secrets`, a password whose environment variable is not set is left out instead of refused.
    """
    paths = [Path(file).expanduser().absolute() for file in files]
    typed, typed_secrets = _prepare(_nest(overrides or {}), Path.cwd(), need_secrets)
    tree, secrets = _nest(fallbacks or {}), Taken()
    withheld: set[str] = set()
    for path in paths:
        written = _read(path)
        written_keys = _dotted_keys(written)
        layer, layer_secrets = _prepare(written, path.parent, need_secrets)
        withheld = (withheld | written_keys) - _dotted_keys(layer)
        _merge(tree, layer)
        secrets |= layer_secrets
    _merge(tree, typed)
    try:
        settings = Settings.model_validate(tree)
    except ValidationError as error:
        problems = {".".join(map(str, detail["loc"][:2])): _describe(detail) for detail in reversed(error.errors())}
        where = f"(Read from {', '.join(map(str, paths))}.)" if paths else ""
        raise UsageError("\n".join(reversed(problems.values())), where) from None
    settings.crawl = settings.crawl.with_url_secrets(url_secrets(settings, secrets | typed_secrets))
    settings._withheld = frozenset(withheld - _dotted_keys(typed))
    if paths:
        settings._home = paths[-1].parent
    if settings.site.folder and "dir" not in settings.publish.model_fields_set:
        settings.publish.dir = str(settings.site.folder)
    if "://" not in settings.publish.dir:
        settings.publish.dir = str(settings.home / settings.publish.dir)
    settings._given = {
        "files": [str(path) for path in paths],
        "overrides": {name: _less_secrets(table) for name, table in typed.items() if name in _TABLES_WITHOUT_SECRETS},
    }
    return settings


def salvage(files: Sequence[Path], overrides: Mapping[str, object]) -> Settings:
    """Of settings that may be refused, the sound ones that say which site it is and whom to tell. They run no job."""
    paths = [file.expanduser().absolute() for file in files]
    layers = []
    for path in paths:
        with suppress(UsageError):
            layers.append((_read(path), path.parent))
    layers.append((_nest(overrides), Path.cwd()))
    tree: Tree = {}
    settings = Settings()
    for key in _KEYS_TO_TELL_WITH:
        name, field = key.split(".")
        for layer, folder in layers:
            if key in _dotted_keys(layer):
                with suppress(UsageError, ValidationError):
                    tried = deepcopy(tree)
                    _merge(tried, _prepare(_nest({key: layer[name][field]}), folder, need_secrets=False)[0])
                    settings = Settings.model_validate(tried)
                    tree = tried
    settings._home = paths[-1].parent
    return settings


def _dotted_keys(tree: Tree) -> set[str]:
    return {f"{name}.{key}" for name, table in tree.items() if isinstance(table, dict) for key in table}


def _less_secrets(table: Tree) -> Tree:
    return {
        key: value for key, value in table.items() if key != "storage_options" and not re.search("//[^/]*@", str(value))
    }


def assignment(text: str) -> tuple[str, object]:
    """Split `section.key=VALUE`. The value is TOML, or else plain text."""
    key, equals, value = text.partition("=")
    if not equals or "." not in key:
        raise UsageError("--set takes section.key=VALUE.", "For example: --set crawl.delay=0.5")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return key.strip(), value


def split_credentials(url: str) -> tuple[str, str | None]:
    """A URL without its user name and password, and those as crawl.auth takes them."""
    bare, parts = without_credentials(url), urlsplit(url)
    return bare, None if bare == url else unquote(f"{parts.username}:{parts.password or ''}")


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    """A text file that a person saved, with or without a byte order mark."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise UsageError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text.", "Save it again as UTF-8.") from None


def _read(path: Path) -> Tree:
    text = "\n".join(re.split(r"\r\n?", read_text(path)))
    # What is pasted from a web page has no-break spaces, which TOML does not take for spaces.
    text = _BEFORE_A_VALUE.sub(lambda match: match[0].replace("\xa0", " "), text)
    if text.lstrip().startswith("```"):
        raise UsageError(f"{path} starts with a Markdown fence.", "Remove the lines of backticks around the settings.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", 'Text needs straight quotes: key = "text".') from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be a settings file.") from None


def _nest(dotted: Mapping[str, object]) -> Tree:
    tree: Tree = {}
    for key, value in dotted.items():
        for name in reversed(key.split(".")):
            value = {name: value}
        _merge(tree, typing.cast(Tree, value))
    return tree


def _merge(tree: Tree, layer: Tree) -> None:
    """Tables are merged key by key. Any other value, a list included, is replaced."""
    for key, value in layer.items():
        if isinstance(value, dict):
            if not isinstance(tree.get(key), dict):
                tree[key] = {}
            _merge(tree[key], value)
        else:
            tree[key] = value


def _prepare(layer: Tree, folder: Path, need_secrets: bool) -> tuple[Tree, Taken]:
    """Fill in environment variables, anchor relative paths, and move passwords and other secrets out of URLs."""
    secrets = take_secrets(layer, need_secrets)
    layer = dict(expand(layer if need_secrets else _without_unset_secrets(layer), ""))
    for key in _PATH_KEYS:
        name, field = key.split(".")
        table = layer.get(name)
        if isinstance(table, dict) and isinstance(path := table.get(field), str) and path and "://" not in path:
            if variable := re.match(r"\$(\w+)", path):
                raise UsageError(f"{key}: a variable needs braces.", f"Write ${{{variable[1]}}}.")
            try:
                table[field] = os.path.normpath(folder / Path(path).expanduser())
            except RuntimeError:
                raise UsageError(f"{key}: {path} starts at a home folder that does not exist.") from None
    if isinstance(imports := layer.get("import"), dict):
        _anchor_list(imports, "files", Path(glob.escape(str(folder))))
        _anchor_list(imports, "ranges", folder)
    for source in sources if isinstance(sources := layer.get("source"), list) else ():
        if isinstance(source, dict) and (match := re.fullmatch(r"(sqlite[\w+]*:///)(.+)", str(source.get("database")))):
            source["database"] = f"{match[1]}{folder / match[2]}"
    site = layer.get("site")
    if isinstance(site, dict) and isinstance(site.get("url"), str):
        try:
            url = typed_url(site["url"])
        except ValueError as error:
            raise UsageError(f"site.url: {error}.") from None
        site["url"], auth = split_credentials(url)
        if auth:
            _merge(layer, {"crawl": {"auth": auth}})
    return layer, secrets


def _anchor_list(table: Tree, key: str, folder: Path) -> None:
    def anchored(item: object) -> object:
        is_path = isinstance(item, str) and item and "://" not in item
        return str(folder / os.path.expanduser(str(item))) if is_path else item  # noqa: PTH111  (never raises)

    if isinstance(table.get(key), list):
        table[key] = list(map(anchored, table[key]))


def _without_unset_secrets(layer: Tree) -> Tree:
    def is_set(value: object) -> bool:
        return all(name in os.environ for name in VARIABLE.findall(str(value)))

    kept = {}
    for name, table in layer.items():
        if name in _TABLES_WITHOUT_SECRETS or is_set(table):
            kept[name] = table
        elif name == "source" and isinstance(table, list):  # their sections still name the files
            kept[name] = [
                s if is_set(s) else {"name": s.get("name"), "section": s.get("section"), "urls": []} for s in table
            ]
        elif isinstance(table, dict):
            kept[name] = {key: value for key, value in table.items() if is_set(value)}
    return kept


def _describe(detail: ErrorDetails) -> str:
    """One line for one fault. It never repeats the value, which may be a secret."""
    steps = [step for step in detail["loc"] if not re.search(r"\[|^constrained-|^(str|int)$", str(step))]
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if detail["type"] == "extra_forbidden":
        return f"{key} is not a setting. Did you mean {_nearest(steps)}?"
    message = {
        "missing": "it is required",
        "list_type": 'it must be a list in square brackets, such as ["a", "b"], or a [[double-bracketed]] table',
        "model_type": "it must be a table of settings",
        "string_pattern_mismatch": "it may hold only the letters A to Z, digits, - and _",
    }.get(detail["type"], detail["msg"].removeprefix("Value error, ").replace("Input should", "it must"))
    return f"{key}: {message}." if key else f"{message}."


def _nearest(steps: Sequence[str | int]) -> str:
    """The real key most like a mistyped one. A key in the wrong table is found too."""
    *tables, name = (str(step).lower() for step in steps if isinstance(step, str))

    def likeness(key: str) -> float:
        table, _, field = key.rpartition(".")
        same_table = table == ".".join(tables[: table.count(".") + 1])
        return difflib.SequenceMatcher(None, name, field).ratio() + (0.2 if same_table else 0)

    return max(keys(Settings), key=likeness)


def keys(model: type[BaseModel], prefix: str = "") -> list[str]:
    """Every table and key of a model, dotted."""
    found = []
    for attribute, field in model.model_fields.items():
        name = field.alias or attribute
        found.append(prefix + name)
        for kind in (field.annotation, *typing.get_args(field.annotation)):
            if isinstance(kind, type) and typing.get_origin(kind) is None and issubclass(kind, BaseModel):
                found += keys(kind, f"{prefix}{name}.")
    return found

"""The page's script: the modules in page/, joined into one, since a file that is opened from disk can import none.

A module imports with `import { a, b } from "./other.js";` on one line, and exports with `export` before a declaration.
"""

import re
from functools import cache
from graphlib import TopologicalSorter
from importlib import resources

_IMPORT = re.compile(r'^import (\{.*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|const) (\w+))", re.MULTILINE)
_FOLDER = resources.files("crawler.report") / "page"


def asset(name: str) -> str:
    return (_FOLDER / name).read_text("utf-8")


@cache
def script() -> str:
    names = sorted(file.name for file in _FOLDER.iterdir() if file.name.endswith(".js"))
    sources = {name.removesuffix(".js"): asset(name) for name in names}
    imports = {name: [module for _, module in _IMPORT.findall(source)] for name, source in sources.items()}
    modules = (_in_own_scope(name, sources[name]) for name in TopologicalSorter(imports).static_order())
    return '"use strict";\nconst modules = {};\n' + "".join(modules)


def _in_own_scope(name: str, source: str) -> str:
    exported = ", ".join(exported_name for _, exported_name in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = modules.\2;", source))
    return f"modules.{name} = (() => {{\n{body}return {{ {exported} }};\n}})();\n"

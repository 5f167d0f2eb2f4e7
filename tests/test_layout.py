"""What import-linter cannot see: where SQL stands, and that one name means one thing."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
TREES = {path.relative_to(ROOT): ast.parse(path.read_text()) for path in sorted(ROOT.glob("crawler/**/*.py"))}
MAY_HOLD_SQL = ("crawler/store", "crawler/audit/rules", "crawler/sources/sql.py", "crawler/sources/connect.py")
SQL = re.compile(
    r"\b(SELECT\b.*\bFROM|INSERT\b.*\bINTO|UPDATE\b.*\bSET|DELETE FROM|(CREATE|DROP) \w*\s*TABLE|PRAGMA)\b", re.S
)
RUNS_SQL = {"execute", "executemany", "executescript", "execute_fetchall", "cursor"}


def sql_in(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value):
            yield node.lineno
        if isinstance(node, ast.Attribute) and node.attr in RUNS_SQL:
            yield node.lineno


def test_sql_stands_only_in_the_store_the_rules_and_the_sql_sources():
    with_sql = {path for path, tree in TREES.items() if any(sql_in(tree))}
    assert Path("crawler/store/runs.py") in with_sql
    assert [path for path in with_sql if not any(map(path.is_relative_to, MAY_HOLD_SQL))] == []


def module_name(path):
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def imports_of(tree, modules):
    """Those inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module in modules:
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in modules else node.module


def test_there_is_no_import_circle():
    modules = set(map(module_name, TREES))
    graph = {module_name(path): set(imports_of(tree, modules)) for path, tree in TREES.items()}
    assert set(TopologicalSorter(graph).static_order()) == modules  # a circle raises, and is named


def test_no_two_classes_share_a_name():
    classes = (node for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    names = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert [name for name, count in names.items() if count > 1] == []

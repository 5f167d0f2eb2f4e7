"""Environment variables in settings: `${NAME}`."""

import os
import re
from pathlib import Path
from typing import Any

from crawler.errors import UsageError

VARIABLE = re.compile(r"\$\{(\w+)\}")


def expand(value: Any, key: str) -> Any:
    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise UsageError(
                f"{key}: the environment variable {match[1]} is not set.",
                "Set it where nightmap runs; cron does not read your shell's profile.",
            )
        return os.environ[match[1]]

    if isinstance(value, dict):
        return {name: expand(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [expand(item, key) for item in value]
    if isinstance(value, str | Path):
        return VARIABLE.sub(variable, str(value))
    return value

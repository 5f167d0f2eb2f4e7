"""The application, the flags that commands share, and the exit code for each way that a command can end."""

import errno
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from crawler import __version__
from crawler.cli.output import print_json, tell
from crawler.errors import LockedError, NightmapError, UsageError, signal_of

HELD = 3
PROBLEMS_FOUND = 4
_WORST_FIRST = (NightmapError.exit_code, UsageError.exit_code, HELD, LockedError.exit_code, PROBLEMS_FOUND, 0)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"nightmap {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Crawl a site every night, audit it, and publish its sitemaps only when the change looks safe.

    New here? Try `nightmap demo`. Flags go after the command.
    """


@dataclass
class Flags:
    config: Annotated[
        list[Path] | None,
        typer.Option("-c", "--config", metavar="FILE", help="Settings file; repeat to layer. [default: nightmap.toml]"),
    ] = None
    set: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override one setting.")] = None
    out: Annotated[str | None, typer.Option("--out", metavar="DIR", help="The web root (publish.dir).")] = None
    state: Annotated[Path | None, typer.Option("--state", metavar="DIR", help="The site's state folder.")] = None
    public_url: Annotated[
        str | None, typer.Option("--public-url", metavar="URL", help="List pages under this URL (site.public_url).")
    ] = None
    no_external: Annotated[bool, typer.Option("--no-external", help="Check nothing on other sites.")] = False
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False
    quiet: Annotated[bool, typer.Option("-q", "--quiet", help="Print nothing on success.")] = False
    verbose: Annotated[bool, typer.Option("-v", "--verbose", help="Log each request to standard error.")] = False


ALL_FLAGS = tuple(field.name for field in fields(Flags))
STORE_FLAGS = ("config", "set", "state", "json", "quiet", "verbose")

Command = Callable[..., int | None]


def command(*shared: str, summarises: bool = False, group: typer.Typer = app) -> Callable[[Command], Command]:
    """Register a function that takes Flags first and returns its exit code. It gets the `shared` flags too."""

    def register(function: Command) -> Command:
        def call(**arguments: Any) -> None:
            flags = Flags(**{name: arguments.pop(name) for name in shared})
            raise typer.Exit(_exit_code(lambda: function(flags, **arguments), flags, summarises))

        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = own + [inspect.signature(Flags).parameters[name] for name in shared]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        summary, _, example = inspect.cleandoc(function.__doc__ or "").partition("\n\nExample: ")
        first_line = summary.partition("\n")[0]
        add = group.command(
            function.__name__.removesuffix("_"), help=summary, short_help=first_line, epilog=f"Example: {example}"
        )
        add(call)
        return function

    return register


def _exit_code(action: Callable[[], int | None], flags: Flags, summarises: bool) -> int:
    if flags.verbose:
        import logging

        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger("crawler").setLevel(logging.DEBUG)
    try:
        code = action() or 0
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # `| head` has seen enough
        _discard_output()
        return 0
    except (Exception, KeyboardInterrupt) as error:
        problem, code = _explained(error, summarises)
        tell(f"nightmap: {problem}")
        if isinstance(error, NightmapError | KeyboardInterrupt):
            for note in getattr(error, "__notes__", ()):
                tell(f"nightmap: {note}")
        if flags.json and summarises:
            from crawler.core.summary import Summary

            print_json(vars(error).get("summary", Summary()).as_dict() | {"outcome": "failed", "reasons": [problem]})
        return code


def worst(codes: Iterable[int]) -> int:
    """One exit code for many sites. Any other, such as a signal's, counts as a failure."""
    known = (code if code in _WORST_FIRST else NightmapError.exit_code for code in codes)
    return min(known, key=_WORST_FIRST.index, default=0)


def _discard_output() -> None:
    """Or Python would fail once more on its way out, when it flushes what is left."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explained(error: BaseException, can_resume: bool) -> tuple[str, int]:
    if isinstance(error, NightmapError):
        return str(error), error.exit_code
    if isinstance(error, KeyboardInterrupt):
        message = "Interrupted. The same command resumes." if can_resume else "Interrupted."
        return message, 128 + signal_of(error)  # as a shell reports it
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        _discard_output()
        return f"Cannot write the output: {error.strerror}.", 1
    traceback.print_exception(error)
    return f"This is a bug in nightmap ({type(error).__name__}). Please report the lines above.", 1

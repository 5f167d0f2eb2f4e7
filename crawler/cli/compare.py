"""The command that compares two sites, and the arguments of any command that takes two."""

from pathlib import Path
from typing import Annotated

import typer

# For a command with two sides. `cli.sides.side_requests` takes these four and the flags.
OldSide = Annotated[str, typer.Argument(metavar="OLD", help="The site as it is: its URL, a build folder, or run:N.")]
NewSide = Annotated[str, typer.Argument(metavar="NEW", help="The site as it will be, named in the same way.")]
OldConfig = Annotated[
    list[Path] | None, typer.Option("--old-config", metavar="FILE", help="Settings and credentials for OLD alone.")
]
NewConfig = Annotated[
    list[Path] | None, typer.Option("--new-config", metavar="FILE", help="Settings and credentials for NEW alone.")
]
SIDE_FLAGS = ("config", "set", "state", "public_url", "no_external", "json", "quiet", "verbose")

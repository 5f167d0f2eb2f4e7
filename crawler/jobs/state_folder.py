"""After a move to another domain, give the state folder the new name, so that site.previous_url can go."""

import shutil

from crawler.config import Settings
from crawler.store.db import locked


def rename_after_move(settings: Settings) -> None:
    if not settings.site.previous_url or settings.site.state_dir:
        return
    old, new = settings.state_dir, settings.default_state_dir
    if old == new:
        return
    with locked(old):
        if new.exists():  # from runs at the new address that did not know of the move, and published nothing
            with locked(new):
                shutil.make_archive(str(old / "before-previous-url"), "tar", new)
                shutil.rmtree(new)
        old.rename(new)

"""Root may step in for a site's usual user, as to approve a hold. What it makes must stay usable for that user."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_ROOT = 0


class Owner(NamedTuple):
    uid: int
    gid: int


def usual_owner(state_dir: Path) -> Owner | None:
    """The user that root is stepping in for. None if this is not root, or if the site is root's own."""
    if os.geteuid() != _ROOT:
        return None
    with suppress(OSError):
        if state_dir.is_dir():  # it may be root's, and open to a group
            places = [state_dir, *sorted(state_dir.iterdir())]
        else:
            places = [next(folder for folder in state_dir.absolute().parents if folder.exists())]
        for place in places:
            found = place.stat()
            if found.st_uid != _ROOT:
                return Owner(found.st_uid, found.st_gid)
    return None


def give(file: Path | int, owner: Owner | None) -> None:
    """Give away a folder or an open file that was just made. Some file systems do not let even root."""
    if owner is None:
        return
    with suppress(OSError):
        if isinstance(file, int):
            os.fchown(file, *owner)
        else:
            os.lchown(file, *owner)


def keep_owner(file: int, replaced: os.stat_result) -> None:
    """Only root may give a file away, but a member of its group may keep the group."""
    for uid in (-1, replaced.st_uid):
        with suppress(OSError):
            os.fchown(file, uid, replaced.st_gid)


def make_folder(path: Path, owner: Owner | None) -> None:
    """Make it, and any that are missing above it."""
    for folder in reversed((path, *path.parents)):
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
            give(folder, owner)


def hand_back(folder: Path, owner: Owner | None) -> None:
    """Give away all that is root's in the folder, but nothing elsewhere that a link of either kind leads to."""
    if owner is None or not folder.is_dir():  # a move renames it
        return
    for _, folders, files, descriptor in os.fwalk(folder.resolve()):
        for name in (*folders, *files):
            with suppress(OSError):
                found = os.lstat(name, dir_fd=descriptor)
                is_only_here = stat.S_ISDIR(found.st_mode) or found.st_nlink == 1
                if found.st_uid == _ROOT and is_only_here:
                    os.chown(name, *owner, dir_fd=descriptor, follow_symlinks=False)

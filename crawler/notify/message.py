"""A notification, and how it is shortened for a service that takes only so much."""

from typing import Literal, NamedTuple

Tone = Literal["success", "warning", "failure"]  # as Apprise names them

_MAX_LINE_CHARACTERS = 300
_SHORTENED = "This message was shortened."


class Message(NamedTuple):
    title: str
    details: list[str]  # paragraphs, each with its gist in its first line
    closing: list[str]  # paragraphs that say what to do and where to look, and are never cut
    tone: Tone

    def body(self, max_bytes: int) -> str:
        """The whole text if it fits. Otherwise each detail loses its last lines, and then the last details go.

        The very first line and the closing stay, whether they fit or not.
        """
        whole = "\n\n".join([*self.details, *self.closing])
        if _size(whole) <= max_bytes:
            return whole
        ending = [_SHORTENED, *self.closing]
        room = max_bytes - _size("\n\n".join(ending))
        by_weight = sorted(
            (depth, place, _clipped(line))
            for place, detail in enumerate(self.details)
            for depth, line in enumerate(detail.splitlines())
        )
        kept: dict[int, list[str]] = {}
        for _, place, line in by_weight:
            room -= _size(line + "\n\n")
            if room < 0 and kept:
                break
            kept.setdefault(place, []).append(line)
        return "\n\n".join([*map("\n".join, kept.values()), *ending])


def _size(text: str) -> int:
    """In bytes, because some services count those."""
    return len(text.encode(errors="replace"))


def _clipped(line: str) -> str:
    return line if len(line) <= _MAX_LINE_CHARACTERS else line[:_MAX_LINE_CHARACTERS] + "…"

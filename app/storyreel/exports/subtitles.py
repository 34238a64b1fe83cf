"""A story as subtitles: a cue for each sentence."""

import html
import re
from collections.abc import Sequence

from storyreel.exports.outline import Line

# What players act on in SubRip: override blocks, tags, a cue's arrow, line breaks and entities.
_SUBRIP_MARKUP = re.compile(r"[{}]|<.*>|(?<=--)>|\\(?=[Nnh])|&(?=#?\w+;)")
_FULL_WIDTH = {ord(sign): ord(sign) + 0xFEE0 for sign in "{}<>\\&"}


def webvtt(lines: Sequence[Line]) -> str:
    cues = (f"{_span(line, '.')}\n{html.escape(line.text, quote=False)}\n\n" for line in lines)
    return f"WEBVTT\n\n{''.join(cues)}"


def subrip(lines: Sequence[Line]) -> str:
    return "".join(
        f"{number}\n{_span(line, ',')}\n{_without_markup(line.text)}\n\n"
        for number, line in enumerate(lines, start=1)
    )


def _without_markup(text: str) -> str:
    """SubRip has no escapes, so a character that would be acted on gives way to its full-width twin."""
    return _SUBRIP_MARKUP.sub(lambda match: match[0].translate(_FULL_WIDTH), text)


def _span(line: Line, point: str) -> str:
    start_ms = round(line.start_s * 1000)
    end_ms = max(round(line.end_s * 1000), start_ms + 1)  # A cue must end after it starts.
    return f"{_stamp(start_ms, point)} --> {_stamp(end_ms, point)}"


def _stamp(time_ms: int, point: str) -> str:
    seconds, milliseconds = divmod(time_ms, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"

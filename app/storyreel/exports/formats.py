"""The formats that one story is exported in."""

from enum import StrEnum


class Format(StrEnum):
    """Each value is also the file's extension."""

    VTT = "vtt"
    SRT = "srt"
    MARKDOWN = "md"
    HTML = "html"


MEDIA_TYPES = {
    Format.VTT: "text/vtt; charset=utf-8",
    Format.SRT: "application/x-subrip; charset=utf-8",
    Format.MARKDOWN: "text/markdown; charset=utf-8",
    Format.HTML: "text/html; charset=utf-8",
}

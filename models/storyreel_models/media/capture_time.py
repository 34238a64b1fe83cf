"""When a photo or video was taken. The time has a zone only if the file gives one."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime

from PIL.ExifTags import IFD, Base
from PIL.Image import Exif

# Apple's tag comes first: it has the local zone, and survives an export, which resets `creation_time`.
_VIDEO_TAGS = ("com.apple.quicktime.creationdate", "date", "creation_time")
_EXIF_TAGS = (
    (Base.DateTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.OffsetTimeDigitized),
)
_TIME = re.compile(
    r"(\d{4})[-:/](\d\d)[-:/](\d\d)[T ](\d\d:\d\d:\d\d)(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)?", re.ASCII
)
# A clock that was never set reads 1904 or 1970.
_YEARS = range(1971, 2200)


def video_capture_time(tags: Mapping[str, str]) -> datetime | None:
    lowered = {name.lower(): value for name, value in tags.items()}
    return _first_time(lowered.get(name, "") for name in _VIDEO_TAGS)


def photo_capture_time(exif: Exif) -> datetime | None:
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    return _first_time(f"{tags.get(time)}{tags.get(zone)}".replace("\0", "") for time, zone in _EXIF_TAGS)


def _first_time(texts: Iterable[str]) -> datetime | None:
    for text in texts:
        if (found := _TIME.match(text)) and int(found[1]) in _YEARS:
            with suppress(ValueError):
                return datetime.fromisoformat("{}-{}-{}T{}{}".format(*found.groups("")))
    return None

"""A request for a story of either kind, checked and told alike from the command line and over HTTP."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from storyreel_models.errors import InvalidOptionError, MediaLimitError
from storyreel_models.media.reading import MediaReader
from storyreel_models.story import MAX_PHOTOS, WRITERS, Kind, MediaFile, Options, Progress, Story, WriterName

if TYPE_CHECKING:
    from storyreel_models.storyteller import Storyteller

MAX_NAME_LENGTH = 255


def display_name(given: str) -> str:
    """A file's name without its folders, and safe to store, log and print."""
    name = re.split(r"[/\\]", given)[-1][-MAX_NAME_LENGTH:]
    return "".join(character if character.isprintable() else " " for character in name).strip()


def choose_options(
    kind: Kind, writer: str | None, sentences: int | None, offered: Collection[WriterName]
) -> Options:
    writers = [name for name in WRITERS[kind] if name in offered]
    if writer in WRITERS[kind] and writer not in offered:
        raise InvalidOptionError(
            f"The writer {writer!r} is switched off. "
            f"Choose {' or '.join(writers)}, or add it to STORYREEL_WRITERS."
        )
    if writer is not None and writer not in writers:
        raise InvalidOptionError(f"There is no writer {writer!r} for {kind}. Choose {' or '.join(writers)}.")
    if sentences is not None and kind is Kind.PHOTOS:
        raise InvalidOptionError("Photos get one sentence each. Leave out `sentences`.")
    return Options(WriterName(writer or writers[0]), sentences)


def check_photo_count(count: int) -> None:
    if count > MAX_PHOTOS:
        raise MediaLimitError(f"A story takes at most {MAX_PHOTOS} photos. Split them over several stories.")


def check_files(reader: MediaReader, kind: Kind, files: Sequence[MediaFile]) -> None:
    """Refuses quickly, and without a model, what cannot be told."""
    if kind is Kind.VIDEO:
        reader.check_video(files[0])
    else:
        check_photo_count(len(files))
        reader.photos(files)  # A photo that is cut off has a sound header. Only decoding shows the damage.


def tell_story(
    storyteller: Storyteller,
    reader: MediaReader,
    kind: Kind,
    files: Sequence[MediaFile],
    options: Options,
    progress: Progress,
) -> Story:
    if kind is Kind.VIDEO:
        return storyteller.tell_video(files[0], options, progress, reader)
    return storyteller.tell_photos(files, options, progress, reader)

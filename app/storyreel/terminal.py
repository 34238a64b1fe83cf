"""A story, and the wait for it, as a terminal shows them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rich.console
import rich.progress

from storyreel.api.schemas import Telling
from storyreel_models.media.timecode import timecode
from storyreel_models.story import Kind, MediaFile, Progress, Sentence, Story


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, so that the story can be piped."""
    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Telling the story", total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def as_text(story: Story, files: Sequence[MediaFile]) -> str:
    event = ", ".join(filter(None, [story.event_type, story.activity]))
    labels = [_label(sentence, files) for sentence in story.sentences]
    width = max(map(len, labels))
    lines = (f"{label:>{width}}  {line.text}" for label, line in zip(labels, story.sentences, strict=True))
    return "\n".join([f"{story.title} ({event})", "", *lines])


def as_json(story: Story, kind: Kind, writer: str, model_version: str) -> str:
    asked = {"kind": kind, "writer": writer, "model_version": model_version}
    told = {name: getattr(story, name) for name in Telling.model_fields.keys() - asked.keys()}
    return Telling.model_validate(asked | told, from_attributes=True).model_dump_json(indent=2)


def _label(sentence: Sentence, files: Sequence[MediaFile]) -> str:
    if sentence.photo_index is not None:
        return files[sentence.photo_index].name
    return "-".join(timecode(time_s) for time_s in (sentence.start_s, sentence.end_s) if time_s is not None)

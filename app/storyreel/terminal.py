"""Stories, and the wait for one, as a terminal shows them. No story's text can steer the terminal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import rich.console
import rich.progress
import typer

from storyreel.api import schemas
from storyreel.api.schemas import Document, Moment, Telling, ToldSentence
from storyreel.plain_text import one_line, safe_json
from storyreel.store.records import UNFINISHED
from storyreel_models.media.timecode import timecode
from storyreel_models.story import Kind, Progress, Story

D = TypeVar("D", bound=Document)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, so that the story can be piped."""
    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Telling the story", total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def as_telling(story: Story, kind: Kind, writer: str, model_version: str) -> Telling:
    asked = {"kind": kind, "writer": writer, "model_version": model_version}
    told = {name: getattr(story, name) for name in Telling.model_fields.keys() - asked.keys()}
    return Telling.model_validate(asked | told, from_attributes=True)


def print_story(story: Telling, names: Sequence[str], as_json: bool) -> None:
    if as_json:
        typer.echo(safe_json(story.model_dump_json(indent=2)))
        return
    stored = story if isinstance(story, schemas.Story) else None
    if story.sentences:
        event = ", ".join(filter(None, [story.event_type, story.activity]))
        typer.echo(one_line(f"{story.title} ({event})") + "\n")
    labels = [one_line(_label(sentence, names)) for sentence in story.sentences]
    width = max(map(len, labels), default=0)
    for position, sentence in enumerate(story.sentences):
        number = f"{position:2}  " if stored else ""
        typer.echo(f"{number}{labels[position]:>{width}}  {one_line(sentence.text)}")
    if stored and (state := _state(stored)):
        typer.echo(one_line(f"{names[0]} {state}"))
    for warning in story.warnings:
        typer.echo(f"Warning: {one_line(warning)}", err=True)


def print_each(items: Iterable[D], as_row: Callable[[D], str], as_json: bool, if_none: str) -> None:
    """A line for each as it comes, or one JSON array with an item a line."""
    is_first = True
    for item in items:
        if as_json:
            typer.echo(("[\n" if is_first else ",\n") + safe_json(item.model_dump_json()), nl=False)
        else:
            typer.echo(as_row(item))
        is_first = False
    if as_json:
        typer.echo("[]" if is_first else "\n]")
    elif is_first:
        typer.echo(if_none, err=True)


def story_row(story: schemas.Story) -> str:
    day = story.captured_at.date().isoformat() if story.captured_at else "-"
    length = "-" if story.duration_s is None else timecode(story.duration_s)
    source = story.files[0].name + (f" and {len(story.files) - 1} more" if len(story.files) > 1 else "")
    about = " ".join(filter(None, [story.title, f"({source})", _state(story)]))
    event = one_line(story.event_type or "-")
    return f"{one_line(story.id)}  {day:10}  {length:>7}  {event:17}  {one_line(about)}"


def moment_row(moment: Moment) -> str:
    place = f"photo {moment.photo_index}" if moment.time_s is None else timecode(moment.time_s)
    return f"{one_line(moment.story_id)}  {place:>8}  {one_line(f'{moment.title}: {moment.text}')}"


def _label(sentence: ToldSentence, names: Sequence[str]) -> str:
    if sentence.photo_index is not None:
        return names[sentence.photo_index]
    return "-".join(timecode(time_s) for time_s in (sentence.start_s, sentence.end_s) if time_s is not None)


def _state(story: schemas.Story) -> str | None:
    if story.error:
        return f"{'could not be told again' if story.sentences else 'failed'}: {story.error.detail}"
    return f"is {story.status}, {story.progress:.0%} done" if story.status in UNFINISHED else None

"""The corpus: everything that can be said, as ordered stories of scenes in one `.scenes` file an event type."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from storyreel_models.errors import BadDataError

SUFFIX = ".scenes"
NO_EVENT = "other"
TITLE_CARD = "title_card"
"""The activity of scenes that show nothing to tell: titles, logos, the floor."""

_HEADING = re.compile(r"##\s*(?P<title>.*?)\s*(?:\(activity:\s*(?P<activity>\w+)\s*\))?")
_SCENE = re.compile(r"(?:\[(?P<place>open|close)\]\s*)?(?P<seen>[^|]*[^|\s])\s*(?:\|\s*(?P<told>[^|]+))?")


class Place(StrEnum):
    """Where in a story a scene's `told` voice belongs."""

    OPEN = "open"
    MIDDLE = "middle"
    CLOSE = "close"


@dataclass(frozen=True, slots=True)
class Scene:
    seen: str
    """What a camera sees, in the present tense. This is what is embedded."""
    told: str
    """The same moment in a first-person photo story."""
    place: Place
    event_type: str
    activity: str | None


@dataclass(frozen=True, slots=True)
class SceneStory:
    title: str
    """May be empty."""
    event_type: str
    activity: str | None
    scenes: tuple[Scene, ...]


@dataclass(frozen=True)
class Corpus:
    stories: tuple[SceneStory, ...]
    event_titles: Mapping[str, str]
    """For each event type, a title that is true of any such event."""

    @cached_property
    def scenes(self) -> tuple[Scene, ...]:
        """Story after story. A scene's position here is its row in the index."""
        return tuple(scene for story in self.stories for scene in story.scenes)

    @cached_property
    def titled_stories(self) -> tuple[SceneStory, ...]:
        return tuple(story for story in self.stories if story.title)


def read_corpus(folder: Path) -> Corpus:
    parts = [read_scenes(path) for path in sorted(folder.glob(f"*{SUFFIX}"), key=lambda path: path.name)]
    return Corpus(
        tuple(story for part in parts for story in part.stories),
        {event_type: title for part in parts for event_type, title in part.event_titles.items()},
    )


def read_scenes(path: Path) -> Corpus:
    """One event type, which the file's name gives."""
    event_type = "_".join(re.findall(r"\w+", path.stem.lower()))
    title = event_type.replace("_", " ").capitalize()
    stories: list[tuple[str, str | None, list[Scene]]] = [("", None, [])]
    for number, line in _lines(path):
        if heading := _HEADING.fullmatch(line):
            stories.append((heading["title"], heading["activity"], []))
        elif line.startswith("# "):
            title = line[2:].strip()
        elif scene := _SCENE.fullmatch(line):
            _, activity, scenes = stories[-1]
            place = Place(scene["place"] or Place.MIDDLE)
            scenes.append(Scene(scene["seen"], scene["told"] or scene["seen"], place, event_type, activity))
        else:
            raise BadDataError(f"{path}, line {number}: write a scene as `seen` or as `seen | told`.")
    return Corpus(
        tuple(
            SceneStory(name, event_type, activity, tuple(scenes))
            for name, activity, scenes in stories
            if scenes
        ),
        {event_type: title},
    )


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
        if line.strip():
            yield number, line.strip()

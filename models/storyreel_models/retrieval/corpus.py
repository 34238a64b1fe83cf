"""The corpus: all that can be said, as ordered stories of scenes, in one `.scenes` file an event type."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from storyreel_models.text_files import bad_line, read_lines

SUFFIX = ".scenes"
NO_EVENT = "other"
TITLE_CARD = "title_card"
"""The activity of scenes that show nothing to tell: titles, logos, the floor."""
MAX_SENTENCE_CHARACTERS = 1000

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\ufeff]")
_MARK = re.compile(r"\[(open|close)\]", re.IGNORECASE)
_ACTIVITY = re.compile(r"(?<!\\)\(activity:([^()]*)\)$", re.IGNORECASE)
_VOICE = r"((?:[^\\|]++|\\.?)*+)"
_VOICES = re.compile(rf"{_VOICE}(?:\|{_VOICE})?")
_ESCAPED = re.compile(r"\\([\\|#\[(])")
_NEEDS_ESCAPE = re.compile(r"[\\|]|^[#\[]|\((?=activity:)", re.IGNORECASE)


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

    @cached_property
    def event_types(self) -> tuple[str, ...]:
        """In order of the alphabet, and always with `other`."""
        return tuple(sorted({*self.event_titles, NO_EVENT}))

    @classmethod
    def join(cls, parts: Iterable["Corpus"]) -> "Corpus":
        """The first part that has an event type gives its title."""
        stories: list[SceneStory] = []
        titles: dict[str, str] = {}
        for part in parts:
            stories += part.stories
            for event_type, title in part.event_titles.items():
                titles.setdefault(event_type, title)
        return cls(tuple(stories), titles)


def plain_text(text: str) -> str:
    """One line with single spaces and no control characters, and with accents spelled one way."""
    return " ".join(_CONTROL.sub(" ", unicodedata.normalize("NFC", text)).split())


def label_of(name: str) -> str:
    """An event type or an activity as the API spells it: "New Year's Eve" is `new_years_eve`."""
    letters = re.sub(
        "['\N{RIGHT SINGLE QUOTATION MARK}]", "", plain_text(unicodedata.normalize("NFKC", name).lower())
    )
    # By category, since `\w` leaves out the vowel signs of Indian scripts.
    spaced = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in letters)
    return "_".join(spaced.split())


def default_title(event_type: str) -> str:
    return event_type.replace("_", " ").capitalize()


def check_sentence(path: Path, number: int, text: str) -> None:
    if len(text) > MAX_SENTENCE_CHARACTERS:
        problem = f"a sentence has at most {MAX_SENTENCE_CHARACTERS} characters. Write one a line."
        raise bad_line(path, number, problem)
    if not any(map(str.isalpha, text)):
        raise bad_line(path, number, f"{text!r} is not a sentence: it has no words.")


def scenes_files(folder: Path) -> list[Path]:
    # macOS leaves a hidden twin beside each file on a foreign disk.
    return sorted(folder.glob(f"[!.]*{SUFFIX}"), key=lambda path: path.name)


def read_corpus(folder: Path) -> Corpus:
    return Corpus.join(map(read_scenes, scenes_files(folder)))


def read_scenes(path: Path) -> Corpus:
    """One event type, which the file's name gives."""
    event_type = label_of(path.stem) or NO_EVENT
    title = ""
    stories: list[tuple[str, str | None, list[Scene]]] = [("", None, [])]
    for number, raw in read_lines(path):
        line = plain_text(raw)
        if line.startswith("##"):
            stories.append((*_heading(line.lstrip("#")), []))
        elif line.startswith("#"):
            if title:
                raise bad_line(path, number, "a file has one `# title`. Start a story with `## `.")
            title = _unescape(line[1:])
        elif scene := _scene(line, event_type, stories[-1][1]):
            check_sentence(path, number, scene.seen)
            check_sentence(path, number, scene.told)
            stories[-1][2].append(scene)
        else:
            problem = "write a scene as `seen` or as `seen | told`, and a bar inside either as `\\|`."
            raise bad_line(path, number, problem)
    told = tuple(
        SceneStory(name, event_type, activity, tuple(scenes)) for name, activity, scenes in stories if scenes
    )
    return Corpus(told, {event_type: title or default_title(event_type)} if told else {})


def write_corpus(corpus: Corpus, folder: Path) -> None:
    """A file an event type, from which `read_corpus` gives back any `plain_text` as it was."""
    lines = {event_type: [f"# {_escape(title)}"] for event_type, title in corpus.event_titles.items()}
    for story in corpus.stories:
        lines[story.event_type] += _story_lines(story)
    for event_type, file_lines in lines.items():
        text = "\n".join(file_lines) + "\n"
        (folder / f"{event_type}{SUFFIX}").write_text(text, encoding="utf-8", newline="\n")


def _heading(text: str) -> tuple[str, str | None]:
    if activity := _ACTIVITY.search(text):
        return _unescape(text[: activity.start()]), label_of(activity[1]) or None
    return _unescape(text), None


def _scene(line: str, event_type: str, activity: str | None) -> Scene | None:
    mark = _MARK.match(line)
    voices = _VOICES.fullmatch(line, mark.end() if mark else 0)
    if not voices or not (seen := _unescape(voices[1])):
        return None
    place = Place(mark[1].lower()) if mark else Place.MIDDLE
    return Scene(seen, _unescape(voices[2] or "") or seen, place, event_type, activity)


def _story_lines(story: SceneStory) -> Iterator[str]:
    activity = f"(activity: {story.activity})" if story.activity else ""
    yield ""
    yield " ".join(filter(None, ["##", _escape(story.title), activity]))
    for scene in story.scenes:
        mark = "" if scene.place is Place.MIDDLE else f"[{scene.place}] "
        told = "" if scene.told == scene.seen else f" | {_escape(scene.told)}"
        yield mark + _escape(scene.seen) + told


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", text)


def _unescape(text: str) -> str:
    return (_ESCAPED.sub(r"\1", text) if "\\" in text else text).strip()

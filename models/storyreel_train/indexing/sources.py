"""Users' files of sentences, in every layout that we take, as corpora."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from storyreel_models.errors import BadDataError
from storyreel_models.retrieval.corpus import (
    MAX_SENTENCE_CHARACTERS,
    NO_EVENT,
    SUFFIX,
    Corpus,
    Place,
    Scene,
    SceneStory,
    check_sentence,
    default_title,
    label_of,
    plain_text,
    read_scenes,
)
from storyreel_models.text_files import bad_line, read_lines
from storyreel_train.datasets.activitynet import read_activitynet
from storyreel_train.datasets.json_files import read_json
from storyreel_train.datasets.readable import readable_vist, whole_sentence
from storyreel_train.datasets.timed import StoriedVideo
from storyreel_train.datasets.video_story import TIMED_LINE, read_video_story
from storyreel_train.datasets.vist import read_vist
from storyreel_train.indexing.tables import read_table

UNLABELLED = ""
"""The event type of a dataset's story that came without one."""

_TABLES = (".csv", ".tsv")
SOURCE_SUFFIXES = (".txt", *_TABLES, SUFFIX, ".json")
_SEEN_COLUMNS = ("seen", "sentence", "text", "caption")
_VIDEO_EVENTS = "videos.csv"


def read_sources(paths: Sequence[Path], skip: Path) -> Corpus:
    """Files, and the files below folders, leaving out those that a folder holds below `skip`."""
    files = [file for path in paths for file in _files(path, skip)]
    timed = {file for file in files if _is_video_story(file)}
    event_tables = {file for file in files if timed and file.name == _VIDEO_EVENTS}
    video_events = {
        row.get("video", ""): label_of(row.get("event", UNLABELLED))
        for table in sorted(event_tables)
        for _, row in read_table(table, ["event"])
    }
    return Corpus.join(
        _videos(read_video_story(file), video_events) if file in timed else _read(file)
        for file in files
        if file not in event_tables
    )


def corpus_of(stories: Iterable[SceneStory]) -> Corpus:
    told = tuple(story for story in stories if story.scenes)
    return Corpus(told, {story.event_type: default_title(story.event_type) for story in told})


def _files(path: Path, skip: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in SOURCE_SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and not file.resolve().is_relative_to(skip)
    ]
    if not files:
        raise BadDataError(f"{path} holds no files of sentences ({', '.join(SOURCE_SUFFIXES)}).")
    return files


def _is_video_story(path: Path) -> bool:
    if path.suffix.lower() != ".txt":
        return False
    return any(TIMED_LINE.fullmatch(line) for _, line in islice(read_lines(path), 3))


def _read(path: Path) -> Corpus:
    readers = {".txt": _text, SUFFIX: read_scenes, ".json": _dataset} | dict.fromkeys(_TABLES, _table)
    if path.suffix.lower() not in readers:
        raise BadDataError(
            f"{path} is not a file of sentences. Save it as one of: {', '.join(SOURCE_SUFFIXES)}."
        )
    corpus = readers[path.suffix.lower()](path)
    if not corpus.stories:
        raise BadDataError(f"{path} holds no sentences.")
    return corpus


def _text(path: Path) -> Corpus:
    sentences = []
    for number, line in read_lines(path):
        sentences.append(plain_text(line))
        check_sentence(path, number, sentences[-1])
    return corpus_of([_story(sentences, label_of(path.stem) or NO_EVENT)])


def _table(path: Path) -> Corpus:
    stories: dict[tuple[str, str | None, str], list[Scene]] = defaultdict(list)
    for number, row in read_table(path, _SEEN_COLUMNS):
        seen = next((row[column] for column in _SEEN_COLUMNS if column in row), None)
        if seen is None:
            raise bad_line(path, number, "its sentence is missing. Write it, or empty the row.")
        told = row.get("told", seen)
        check_sentence(path, number, seen)
        check_sentence(path, number, told)
        event_type = label_of(row.get("event_type") or row.get("event") or path.stem) or NO_EVENT
        activity = label_of(row.get("activity", "")) or None
        scene = Scene(seen, told, Place.MIDDLE, event_type, activity)
        stories[event_type, activity, row.get("story", "")].append(scene)
    return corpus_of(
        SceneStory("", event_type, activity, tuple(scenes))
        for (event_type, activity, _), scenes in stories.items()
    )


def _dataset(path: Path) -> Corpus:
    if "annotations" not in read_json(path, dict[str, Any], "an ActivityNet Captions or VIST file"):
        return _videos(read_activitynet(path), {})
    return corpus_of(
        _story(_worded(map(readable_vist, story.sentences)), label_of(story.label))
        for story in read_vist(path)
    )


def _videos(videos: Iterable[StoriedVideo], events: Mapping[str, str]) -> Corpus:
    return corpus_of(
        _story(
            _worded(whole_sentence(sentence.text) for sentence in story.sentences),
            events.get(video.name, UNLABELLED),
        )
        for video in videos
        for story in video.stories
    )


def _worded(texts: Iterable[str]) -> Iterator[str]:
    """A published file must load as it is, so what is no sentence is left out rather than refused."""
    return (
        text
        for text in map(plain_text, texts)
        if any(map(str.isalpha, text)) and len(text) <= MAX_SENTENCE_CHARACTERS
    )


def _story(sentences: Iterable[str], event_type: str) -> SceneStory:
    scenes = tuple(Scene(text, text, Place.MIDDLE, event_type, None) for text in sentences)
    return SceneStory("", event_type, None, scenes)

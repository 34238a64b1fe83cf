"""Video Story (Li et al. 2018): a text file a story, the video's name and then `M:SS M:SS sentence` lines."""

import re
from collections import defaultdict
from pathlib import Path

from storyreel_models.errors import BadDataError
from storyreel_models.text_files import bad_line, read_lines
from storyreel_train.datasets.timed import StoriedVideo, TimedSentence, TimedStory

# People typed these times: `3:11:`, `00:60` and `12:8` all occur.
_TIME = r"(\d{1,4}(?::\d{1,2}){1,2}(?:\.\d{1,6})?):?"
TIMED_LINE = re.compile(rf"{_TIME}\s+{_TIME}\s+(.+)")
_VIDEO_SUFFIX = re.compile(r"\.[A-Za-z0-9]{2,4}$")


def read_video_story(path: Path) -> list[StoriedVideo]:
    """The videos of one story file, or of every `.txt` file below a folder, in order of name."""
    stories: dict[str, list[TimedStory]] = defaultdict(list)
    for file in sorted(path.rglob("[!.]*.txt")) if path.is_dir() else [path]:
        name, story = _read_story(file)
        stories[name].append(story)
    if not stories:
        raise BadDataError(f"{path} holds no stories. They are .txt files, one a story.")
    return [
        StoriedVideo(name, tuple(told), max(line.end_s for story in told for line in story.sentences))
        for name, told in sorted(stories.items())
    ]


def _read_story(path: Path) -> tuple[str, TimedStory]:
    lines = list(read_lines(path))
    if len(lines) < 2 or TIMED_LINE.fullmatch(lines[0][1]):
        raise bad_line(path, 1, "a story is its video's name, then lines of `M:SS M:SS sentence`.")
    sentences = [_sentence(path, number, line) for number, line in lines[1:]]
    return _VIDEO_SUFFIX.sub("", lines[0][1]), TimedStory.of(sentences)


def _sentence(path: Path, number: int, line: str) -> TimedSentence:
    if not (match := TIMED_LINE.fullmatch(line)):
        raise bad_line(path, number, "write it as `M:SS M:SS sentence`.")
    start, end, text = match.groups()
    if _seconds(end) < _seconds(start):
        raise bad_line(path, number, f"it ends at {end}, before it starts at {start}.")
    return TimedSentence(_seconds(start), _seconds(end), " ".join(text.split()))


def _seconds(clock: str) -> float:
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(clock.split(":"))))

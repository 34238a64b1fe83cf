"""ActivityNet Captions (Krishna et al. 2017): JSON files that map a video to its timestamped sentences."""

from collections import defaultdict
from pathlib import Path
from typing import Self

from pydantic import BaseModel, FiniteFloat, model_validator

from storyreel_train.datasets.json_files import read_json
from storyreel_train.datasets.timed import StoriedVideo, TimedSentence, TimedStory


class _Entry(BaseModel):
    duration: FiniteFloat
    timestamps: list[tuple[FiniteFloat, FiniteFloat]]
    sentences: list[str]

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.timestamps) != len(self.sentences):
            raise ValueError("each sentence needs one timestamp")
        return self

    def story(self) -> TimedStory:
        # The published training file has spans that are written end first.
        return TimedStory.of(
            TimedSentence(min(span), max(span), " ".join(text.split()))
            for span, text in zip(self.timestamps, self.sentences, strict=True)
            if text.strip()
        )


def read_activitynet(*paths: Path) -> list[StoriedVideo]:
    """In order of name. A video has a story from each file that tells it, as `val_1` and `val_2` both do."""
    stories: dict[str, list[TimedStory]] = defaultdict(list)
    durations_s: dict[str, float] = {}
    for path in paths:
        for name, entry in read_json(path, dict[str, _Entry], "an ActivityNet Captions file").items():
            if (story := entry.story()).sentences:
                stories[name].append(story)
                durations_s[name] = entry.duration
    return [StoriedVideo(name, tuple(told), durations_s[name]) for name, told in sorted(stories.items())]

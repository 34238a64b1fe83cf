"""Videos with timestamped stories, whichever layout they came in."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TimedSentence:
    start_s: float
    end_s: float
    text: str


@dataclass(frozen=True, slots=True)
class TimedStory:
    """One person's telling of a video. Sentences are in order of their start, and may overlap."""

    sentences: tuple[TimedSentence, ...]

    @classmethod
    def of(cls, sentences: Iterable[TimedSentence]) -> "TimedStory":
        return cls(tuple(sorted(sentences, key=lambda sentence: sentence.start_s)))

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


@dataclass(frozen=True, slots=True)
class StoriedVideo:
    name: str
    """The video file's name without its suffix."""
    stories: tuple[TimedStory, ...]
    duration_s: float
    """Where the layout gives none, the end of the last sentence."""

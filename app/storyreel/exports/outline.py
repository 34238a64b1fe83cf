"""What every export shows of a story, as single lines of plain text."""

from dataclasses import dataclass

from storyreel.plain_text import one_line
from storyreel.store.records import StoredSentence, StoredStory
from storyreel_models.media.timecode import timecode
from storyreel_models.story import Kind

SLIDE_S = 5.0
"""Photos have no times of their own, so they get those of a slide show."""


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    """The sentence's times, or its photo's name."""
    text: str
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Outline:
    title: str
    facts: list[str]
    lines: list[Line]

    @classmethod
    def of(cls, story: StoredStory) -> "Outline":
        facts = [
            story.event_type and story.event_type.replace("_", " ").capitalize(),
            story.captured_at and f"{story.captured_at.day} {story.captured_at:%B %Y}",
            story.files[0].name if story.kind is Kind.VIDEO else None,
            timecode(story.duration_s) if story.duration_s else None,
        ]
        lines = [_line(story, position, sentence) for position, sentence in enumerate(story.sentences)]
        return cls(one_line(story.title or ""), [one_line(fact) for fact in facts if fact], lines)


def _line(story: StoredStory, position: int, sentence: StoredSentence) -> Line:
    text, start_s, end_s = one_line(sentence.text), sentence.start_s, sentence.end_s
    if start_s is None or end_s is None:
        return Line(one_line(story.files[position].name), text, position * SLIDE_S, (position + 1) * SLIDE_S)
    return Line(f"{timecode(start_s)}\N{EN DASH}{timecode(end_s)}", text, start_s, end_s)

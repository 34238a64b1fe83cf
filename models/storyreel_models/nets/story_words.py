"""The words that a two-channel model reads and writes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

PAD, END, UNKNOWN = range(3)
"""`END` closes a sentence, and is also the decoder's first input."""
MAX_WORDS = 30

_MARKS = ("<pad>", "<end>", "<unknown>")
_WORD = re.compile(r"\[\w+\]|\w+(?=n't)|n't|'(?:s|m|d|re|ve|ll)\b|\w+(?:-\w+)*|\S")
_SPACE_BEFORE_TAIL = re.compile(r" (?=[.,!?;:']|n't)")
_SENTENCE_START = re.compile(r"(?:^|[.!?] )\w")


def split_words(sentence: str) -> list[str]:
    """Words and punctuation, the same for "don't" as for VIST's "do n't"."""
    return _WORD.findall(sentence.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


def common_words(sentences: Iterable[str], min_count: int) -> tuple[str, ...]:
    """The commonest first, each spelled as it most often is inside a sentence: "cake", but "Christmas"."""
    counts: Counter[str] = Counter()
    inside: Counter[str] = Counter()
    for sentence in sentences:
        words = split_words(sentence)
        counts.update(word.lower() for word in words)
        inside.update(words[1:])
    spellings = {word.lower(): word for word, _ in reversed(inside.most_common())} | {"i": "I"}
    return tuple(spellings.get(word, word) for word, count in counts.most_common() if count >= min_count)


class StoryWords:
    def __init__(self, words: Sequence[str]) -> None:
        self._spellings = (*_MARKS, *words)
        self._ids = {word.lower(): number for number, word in enumerate(self._spellings)}

    def __len__(self) -> int:
        return len(self._spellings)

    def encode(self, sentence: str) -> list[int]:
        """At most `MAX_WORDS` ids, then `END`."""
        return [*(self._ids.get(word.lower(), UNKNOWN) for word in split_words(sentence)[:MAX_WORDS]), END]

    def unpunctuated(self, ids: Iterable[int]) -> tuple[int, ...]:
        return tuple(number for number in ids if self._spellings[number][-1].isalnum())

    def spell(self, ids: Sequence[int]) -> str:
        """A sentence as people write it: a capital first, a stop last, and no space before punctuation."""
        text = _SPACE_BEFORE_TAIL.sub("", " ".join(self._spellings[number] for number in ids)).strip(" ,;:")
        text = _SENTENCE_START.sub(lambda start: start[0].upper(), text)
        return text + ("" if text.endswith((".", "!", "?")) else ".")

"""The paper's way into a sentence: a vector a word, from a word2vec file or learned."""

import gzip
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyreel_models.errors import BadDataError
from storyreel_models.nets.encoder import NO_WORD
from storyreel_models.vectors import Vectors
from storyreel_train.scoring import tokenise

UNKNOWN = NO_WORD + 1
MAX_WORDS = 40
_LEARNED_SIZE = 300
_FEWEST_USES = 2


@dataclass(frozen=True, slots=True)
class Vocabulary:
    numbers: dict[str, int]
    vectors: Vectors | None
    """A row for each number, when they come from a file."""

    @classmethod
    def learned(cls, training_texts: Iterable[str]) -> "Vocabulary":
        uses = Counter(word for text in training_texts for word in tokenise(text).split())
        return cls(_numbered(word for word, count in uses.items() if count >= _FEWEST_USES), None)

    @classmethod
    def from_word2vec(cls, path: Path, texts: Iterable[str]) -> "Vocabulary":
        """Keeps the words of `texts`. The file is binary if its name has `.bin`, and may be gzipped."""
        wanted = {word for text in texts for word in tokenise(text).split()}
        try:
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                found = dict(_entries(file, wanted, binary=".bin" in path.suffixes))
        except (OSError, EOFError, ValueError) as error:
            raise BadDataError(f"{path} cannot be read as a word2vec file ({error}).") from error
        if not found:
            raise BadDataError(f"{path} has a vector for none of the stories' words.")
        vectors = np.stack([found[word] for word in sorted(found)])
        return cls(_numbered(found), np.pad(vectors, [(UNKNOWN + 1, 0), (0, 0)]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers) + UNKNOWN + 1, _LEARNED_SIZE if self.vectors is None else self.vectors.shape[
            1
        ]

    def __call__(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """(texts, MAX_WORDS), padded with `NO_WORD`."""
        rows = np.full((len(texts), MAX_WORDS), NO_WORD)
        for row, text in zip(rows, texts, strict=True):
            numbers = [self.numbers.get(word, UNKNOWN) for word in tokenise(text).split()[:MAX_WORDS]]
            row[: len(numbers) or 1] = numbers or UNKNOWN
        return rows


def _numbered(words: Iterable[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(sorted(words), UNKNOWN + 1)}


def _entries(file: BufferedIOBase, wanted: Collection[str], *, binary: bool) -> Iterator[tuple[str, Vectors]]:
    count, size = map(int, file.readline().split())
    for _ in range(count):
        name = bytearray()
        while (byte := file.read(1)) != b" ":
            if not byte:
                raise EOFError(f"it ends before the {count} words that it promises")
            name += byte
        values = file.read(4 * size) if binary else file.readline()
        if (word := name.decode(errors="replace").strip()) in wanted:
            vector = np.frombuffer(values, "<f4") if binary else np.array(values.split(), dtype=np.float32)
            yield word, vector.reshape(size)

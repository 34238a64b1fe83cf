"""What the served model learns from: the corpus, and the VIST sentences that say what a photo shows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from storyreel_models.bundle import Bundle
from storyreel_models.errors import BadDataError
from storyreel_models.nets.story_words import common_words, split_words
from storyreel_models.retrieval.corpus import Place
from storyreel_models.retrieval.index import Rows, VectorIndex
from storyreel_models.retrieval.story_evidence import NEAREST_SCENES, StoryEvidence
from storyreel_models.vectors import Vectors, unit
from storyreel_train.datasets.splits import Split
from storyreel_train.photos.albums import STORY_PHOTOS
from storyreel_train.photos.fitting import Example, Lessons
from storyreel_train.photos.research_data import CaptionedStories
from storyreel_train.stand_ins import StandIns

_PLAIN_WORDS = 60
"""The corpus's commonest words say nothing about a picture."""
_SHOWN_SHARE = 0.5
_MIN_WORDS = 6
_NOISE = 0.6
"""Of the stand-ins' own. A sentence that cannot be told from its picture teaches a model to guess."""
_VALIDATION_EVERY = 25
_VALIDATION_DRAWS = 3


@dataclass(frozen=True, slots=True)
class _Script:
    """An example before it has pictures."""

    described: Vectors
    sentences: Sequence[str]
    own_stories: Collection[int]


class TruthFilter:
    """Passes a sentence in the corpus's own words, half of whose telling words are in the photo's captions.

    The corpus has no names, placeholders or relationships, and "we had a great time" is in no caption.
    """

    def __init__(self, told: Sequence[str]) -> None:
        words = [word.lower() for word in common_words(told, 1)]
        self._known, self._plain = set(words), set(words[:_PLAIN_WORDS])

    def passes(self, sentence: str, captions: Iterable[str]) -> bool:
        words = split_words(sentence.lower())
        shown = {word.removesuffix("s") for caption in captions for word in split_words(caption.lower())}
        telling = [word.removesuffix("s") in shown for word in words if word not in self._plain]
        is_shown = any(telling) and sum(telling) >= _SHOWN_SHARE * len(telling)
        return is_shown and len(words) >= _MIN_WORDS and self._known.issuperset(words)


class CorpusSearch:
    """Evidence for pictures from a bundle's corpus."""

    def __init__(self, bundle: Bundle) -> None:
        self._index, self._evidence = VectorIndex.build(bundle.scene_vectors), StoryEvidence(bundle)
        self.story_of_row = self._evidence.story_of_row

    def evidence(
        self, sequences: Sequence[Vectors], without: Sequence[Collection[int]]
    ) -> list[list[tuple[str, ...]]]:
        """For each sequence, from stories other than its `without`."""
        longest = int(np.bincount(self.story_of_row).max())
        found = self._index.search(np.vstack(sequences), NEAREST_SCENES + longest * max(map(len, without)))[1]
        ends = np.cumsum([len(pictures) for pictures in sequences])
        evidence = []
        for pictures, rows, own in zip(sequences, np.split(found, ends[:-1]), without, strict=True):
            allowed = ~np.isin(self.story_of_row[rows], list(own))
            nearest = [each[keep].tolist() for each, keep in zip(rows, allowed, strict=True)]
            evidence.append(self._evidence.gather(pictures, nearest))
        return evidence


def served_lessons(bundle: Bundle, captioned: CaptionedStories, seed: int) -> Lessons:
    """Each epoch has new sequences of the corpus's scenes, new stand-ins for them, and so new evidence."""
    told = [scene.told for scene in bundle.corpus.scenes]
    search = CorpusSearch(bundle)
    crowd = _crowd_scripts(captioned, TruthFilter(told))
    is_held = search.story_of_row % _VALIDATION_EVERY == 0
    held, taught = np.flatnonzero(is_held), np.flatnonzero(~is_held)

    def draw(generator: np.random.Generator, rows: Rows, more: list[_Script]) -> list[Example]:
        scripts = [
            _Script(bundle.scene_vectors[own], [told[row] for row in own], set(search.story_of_row[own]))
            for own in _sequences(bundle, rows, search.story_of_row, generator)
        ]
        if not scripts:
            raise BadDataError(
                f"The corpus in {bundle.folder} is too small to learn from. Index it without `--only`."
            )
        return _examples(scripts + more, captioned.stand_ins, search, generator)

    generator = np.random.default_rng(seed)
    validation = [example for _ in range(_VALIDATION_DRAWS) for example in draw(generator, held, [])]
    return Lessons(lambda generator: draw(generator, taught, crowd), validation, told)


def _sequences(bundle: Bundle, rows: Rows, story_of_row: Rows, generator: np.random.Generator) -> list[Rows]:
    """Deals the rows into sequences, each from one story and in its order, or else mixed."""
    rows = generator.permutation(rows)
    by_story = rows[np.argsort(story_of_row[rows], kind="stable")]
    sequences, mixed = [], []
    for own in np.split(by_story, np.flatnonzero(np.diff(story_of_row[by_story])) + 1):
        whole = len(own) - len(own) % STORY_PHOTOS
        sequences += list(np.sort(own[:whole].reshape(-1, STORY_PHOTOS)))
        mixed += [row for row in own[whole:] if bundle.corpus.scenes[row].place is Place.MIDDLE]
    # What is left over teaches the model that people also send photos with nothing in common.
    spare = generator.permutation(np.array(mixed, dtype=np.int64))[len(mixed) % STORY_PHOTOS :]
    return sequences + list(spare.reshape(-1, STORY_PHOTOS))


def _crowd_scripts(captioned: CaptionedStories, truth: TruthFilter) -> list[_Script]:
    kept = []
    for story in captioned.stories[Split.TRAIN]:
        captions = [captioned.captions.get(photo, []) for photo in story.photo_ids]
        pairs = zip(story.sentences, captions, strict=True)
        sentences = [sentence if truth.passes(sentence, shown) else "" for sentence, shown in pairs]
        if len(sentences) == STORY_PHOTOS and all(captions) and any(sentences):
            kept.append((story.photo_ids, sentences))
    vectors = captioned.caption_vectors([photo for photos, _ in kept for photo in photos])
    described = vectors.reshape(len(kept), STORY_PHOTOS, vectors.shape[1])
    return [_Script(each, sentences, ()) for each, (_, sentences) in zip(described, kept, strict=True)]


def _examples(
    scripts: Sequence[_Script], stand_ins: StandIns, search: CorpusSearch, generator: np.random.Generator
) -> list[Example]:
    described = np.vstack([script.described for script in scripts])
    noise = stand_ins.noise(len(described), generator)
    sequences = np.split(unit(stand_ins.moved(described) + _NOISE * noise), len(scripts))
    # Moved sentences find the same few vague scenes again and again, so the search is made before the move.
    queries = np.split(unit(described + noise), len(scripts))
    evidence = search.evidence(queries, [script.own_stories for script in scripts])
    return [
        Example(*parts)
        for parts in zip(sequences, evidence, (each.sentences for each in scripts), strict=True)
    ]

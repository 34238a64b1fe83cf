"""Folders of data, turned into what one recipe trains on and is measured on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyreel_models.bundle import Bundle
from storyreel_models.errors import BadDataError, MediaLimitError, NothingVisibleError, UnreadableMediaError
from storyreel_models.timeline import Timeline
from storyreel_train.cache import Cache
from storyreel_train.datasets.captions import Captioned
from storyreel_train.datasets.splits import Split
from storyreel_train.datasets.timed import StoriedVideo, TimedSentence, TimedStory
from storyreel_train.features import Features
from storyreel_train.stand_ins import StandIns
from storyreel_train.video.footage import Footage, Kind, Origin
from storyreel_train.video.imagining import imagine, timed
from storyreel_train.video.joining import draw_cards, join
from storyreel_train.video.recipes import Recipe
from storyreel_train.video.resnet import ResNetFeatures
from storyreel_train.video.sources import PHOTO_SUFFIXES, Source, Warn, read_sources, with_media
from storyreel_train.video.words import Vocabulary

CAPTIONS_EACH = 3
MOST_JOINED = 30
"""In each split."""
MOST_STAND_INS = {Split.TRAIN: 24, Split.VALIDATION: 12}
"""From each folder, and from the corpus. None is ever tested on."""
_FEWEST_FOR_STAND_INS = 100
_FEWEST_SENTENCES = 6
_PHOTO_S = 1.0

Splits = dict[Split, list[Footage]]


@dataclass(frozen=True, slots=True)
class Data:
    folders: Sequence[Path]
    stand_in_folders: Sequence[Path]
    bundle: Bundle
    """Whose corpus stories are told from, unless `training_pool`."""
    training_pool: bool
    """Whether stories are told from the training sentences, as in the paper."""
    cache: Cache
    work_folder: Path
    warn: Warn


@dataclass(frozen=True, slots=True)
class Material:
    splits: Splits
    read: Callable[[Sequence[str]], NDArray[Any]]
    """Sentences, as the recipe's sentence encoder takes them."""
    pool: Sequence[str]
    pool_inputs: NDArray[Any]

    def of(self, split: Split, *kinds: Kind) -> list[Footage]:
        return [footage for footage in self.splits[split] if footage.kind in kinds]


def gather(data: Data, recipe: Recipe) -> Material:
    data.work_folder.mkdir(parents=True, exist_ok=True)
    sources = [
        source
        for folder in data.folders
        for source in with_media(read_sources(folder), folder, data.work_folder, data.warn)
    ]
    unseen = [read_sources(folder) for folder in data.stand_in_folders]
    backbone = Features(data.cache)
    features = ResNetFeatures(data.cache, recipe.resnet) if recipe.resnet else backbone
    splits = _footage(sources, features, data.warn)
    training = texts_of(splits[Split.TRAIN])
    pool = training if data.training_pool else [scene.seen for scene in data.bundle.corpus.scenes]

    cards = [
        Footage(path.stem, Kind.CAPTIONED, timeline, (), (Origin(path, 0),))
        for path, timeline in _timelines(draw_cards(data.work_folder / "cards"), features, data.warn).items()
    ]
    for footage in splits.values():
        footage += join([each for each in footage if each.kind is Kind.CAPTIONED], cards, MOST_JOINED)
    if recipe.on_backbone:
        _add_stand_ins(splits, unseen, data.bundle, backbone)
        inputs = backbone.sentences(pool) if data.training_pool else data.bundle.scene_vectors
        return Material(splits, backbone.sentences, pool, inputs)
    if recipe.word_vectors:
        everything = texts_of(each for footage in splits.values() for each in footage) + pool
        vocabulary = Vocabulary.from_word2vec(recipe.word_vectors, everything)
    else:
        vocabulary = Vocabulary.learned(training)
    return Material(splits, vocabulary, pool, vocabulary(pool))


def texts_of(footage: Iterable[Footage]) -> list[str]:
    """Each distinct sentence, in order."""
    stories = (story for each in footage for story in each.stories)
    return list(dict.fromkeys(sentence.text for story in stories for sentence in story.sentences))


def _footage(sources: Sequence[Source], features: Features | ResNetFeatures, warn: Warn) -> Splits:
    splits: Splits = {split: [] for split in Split}
    timelines = _timelines([source.path for source in sources if source.path], features, warn)
    for source in sources:
        if not source.path or not (timeline := timelines.get(source.path)):
            continue
        if isinstance(source.text, Captioned):
            captions = source.text.captions[:CAPTIONS_EACH]
            stories = tuple(TimedStory((TimedSentence(0, timeline.duration_s, text),)) for text in captions)
            kind = Kind.CAPTIONED
        else:
            stories, kind = source.text.stories, Kind.REAL
        origins = tuple(Origin(source.path, time_s) for time_s in timeline.times_s.tolist())
        splits[source.split].append(Footage(source.text.name, kind, timeline, stories, origins))
    train, validation = splits[Split.TRAIN], splits[Split.VALIDATION]
    if train and not validation:
        validation.append(train.pop())
    if len(texts_of(train)) < 2:
        counts = ", ".join(f"{len(footage)} for {split}" for split, footage in splits.items())
        raise BadDataError(
            f"There are too few videos or photos ({counts}). Add more, or set their splits in videos.csv."
        )
    return splits


def _timelines(
    paths: Sequence[Path], features: Features | ResNetFeatures, warn: Warn
) -> dict[Path, Timeline]:
    """Leaves out, by name, the files that cannot be read. Halving finds them without losing the batches."""
    photos = [path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES]
    videos = [path for path in paths if path.suffix.lower() not in PHOTO_SUFFIXES]
    try:
        stills = [Timeline(np.zeros(1), vector[None], _PHOTO_S) for vector in features.photos(photos)]
        return dict(zip(photos + videos, stills + features.videos(videos), strict=True))
    except (UnreadableMediaError, NothingVisibleError, MediaLimitError) as error:
        if len(paths) == 1:
            warn(f"{paths[0]} is left out. {error}")
            return {}
    half = len(paths) // 2
    return _timelines(paths[:half], features, warn) | _timelines(paths[half:], features, warn)


def _add_stand_ins(
    splits: Splits, folders: Sequence[Sequence[Source]], bundle: Bundle, features: Features
) -> None:
    real = [each for each in splits[Split.TRAIN] if each.kind is not Kind.JOINED]
    pairs = [
        (sentence.text, frames[len(frames) // 2])
        for each in real
        for sentence, frames in zip(
            each.stories[0].sentences, each.frames(each.clips(each.stories[0])), strict=True
        )
    ]
    if len(pairs) < _FEWEST_FOR_STAND_INS:
        if folders:
            raise BadDataError(
                f"Stand-ins are fitted to {_FEWEST_FOR_STAND_INS} real pairs or more, not {len(pairs)}."
            )
        return
    texts, pictures = zip(*pairs, strict=True)
    stand_ins = StandIns.fit(features.sentences(texts), np.stack(pictures))
    generator = np.random.default_rng(0)
    stories = [bundle.corpus.stories[row] for row in generator.permutation(len(bundle.corpus.stories))]
    corpus = [
        Source(timed(f"corpus-{n}", story, generator), None, Split.TRAIN) for n, story in enumerate(stories)
    ]
    filmed = {each.name for footage in splits.values() for each in footage}
    for sources in [*folders, corpus]:
        for split, most in MOST_STAND_INS.items():
            # A video that we have is never also imagined: it may be one that is measured on.
            texts_only = [s.text for s in sources if s.split is split and s.text.name not in filmed]
            videos = [
                video
                for video in texts_only
                if isinstance(video, StoriedVideo) and len(video.stories[0].sentences) >= _FEWEST_SENTENCES
            ]
            chosen = [videos[row] for row in generator.permutation(len(videos))[:most]]
            told = [video.stories[0].sentences for video in chosen]
            vectors = features.sentences([sentence.text for story in told for sentence in story])
            for video, rows in zip(chosen, np.split(vectors, np.cumsum([*map(len, told)])), strict=False):
                splits[split].append(imagine(video, rows, stand_ins, generator))

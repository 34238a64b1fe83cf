"""Trains and scores the photo-story models. Each function yields Markdown, a headed table at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from storyreel_models.bundle import Bundle
from storyreel_models.nets.beam_search import write_story
from storyreel_models.nets.checkpoint import load_network
from storyreel_models.nets.two_channel import TwoChannel, TwoChannelConfig
from storyreel_models.retrieval.story_evidence import STITCHED
from storyreel_models.writers.seq2seq import NETWORK
from storyreel_train.photos.albums import REAL, Albums, Shown
from storyreel_train.photos.fitting import Example, Lessons, fit
from storyreel_train.photos.judge import Judge
from storyreel_train.photos.pool import Pool
from storyreel_train.photos.recipes import SERVED, Recipe, twin_of
from storyreel_train.photos.selection_table import fit_ranker, selection_table
from storyreel_train.photos.served_lessons import CorpusSearch
from storyreel_train.scoring import Scorer

_TWIN = "visual-only twin"


@dataclass(frozen=True, slots=True)
class Run:
    scorer: Scorer
    seed: int
    work_folder: Path


def paper_tables(run: Run, albums: Albums, recipes: Mapping[str, Recipe]) -> Iterator[str]:
    """Tables 2 and 1. As in the paper, evidence comes from the training and validation stories."""
    pool = Pool.of_albums(albums.train + albums.validation)
    scope = f"{albums.kind}, {len(albums.test)} test albums"
    ranker = fit_ranker(run.scorer, pool, albums.train, run.seed)
    yield f"### Stories selected from VIST ({scope})"
    yield selection_table(run.scorer, pool, albums.test, ranker, run.seed)

    count = max(recipe.network.evidence_stories for recipe in recipes.values())
    train, validation, test = (
        [Example(shown.pictures, pool.evidence(shown, count), shown.sentences) for shown in split]
        for split in (albums.train, albums.validation, albums.test)
    )
    lessons = Lessons(lambda _: train, validation, [text for example in train for text in example.sentences])
    stories = {
        name: _tell(fit(name, recipe, lessons, run.seed, run.work_folder), test)
        for name, recipe in recipes.items()
    }
    twins = {name: twin_of(name) for name in recipes if twin_of(name) in recipes}
    yield f"### The paper's models ({scope})"
    yield Judge(run.scorer, [shown.references for shown in albums.test]).compare(stories, twins)


def detector_table(run: Run, bundle: Bundle, real: Sequence[Shown]) -> Iterator[str]:
    yield f"### Stories selected from the corpus, with DETR's objects ({REAL}, {len(real)} sequences)"
    yield selection_table(run.scorer, Pool.of_corpus(bundle), real, None, run.seed)


def served_tables(
    run: Run, bundle: Bundle, lessons: Lessons, tests: Mapping[str, Sequence[Shown]]
) -> Iterator[str]:
    """The bundle's model, against a twin that learns the same `lessons` without their evidence."""
    model = load_network(bundle.folder, NETWORK, TwoChannelConfig, TwoChannel)
    twin = fit("served-twin", SERVED.visual_only(), lessons, run.seed, run.work_folder)
    search = CorpusSearch(bundle)
    for scope, test in tests.items():
        evidence = search.evidence([shown.pictures for shown in test], [()] * len(test))
        examples = [Example(shown.pictures, found, ()) for shown, found in zip(test, evidence, strict=True)]
        stories = {
            _TWIN: _tell(twin, examples),
            NETWORK: _tell(model, examples),
            f"{NETWORK}, guided": _tell(model, examples, STITCHED),
        }
        yield f"### The served model ({scope})"
        yield Judge(run.scorer, [shown.references for shown in test]).compare(
            stories, dict.fromkeys(stories, _TWIN)
        )


def _tell(model: TwoChannel, examples: Sequence[Example], guides: int = 0) -> list[str]:
    count = model.config.evidence_stories
    return [
        " ".join(write_story(model, each.pictures, each.evidence[:count], each.evidence[:guides]))
        for each in examples
    ]

"""Trains a recipe's stages in order, with or without the paper's ablations, and writes the bundle."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from storyreel_models.bundle import Bundle
from storyreel_models.matching import Matcher
from storyreel_models.narration import ClipSelector
from storyreel_train.indexing.staging import RECEIPT, staged
from storyreel_train.video.fit_matcher import fit_encoders, fit_resbrnn, untrained
from storyreel_train.video.fit_narrator import Variant, fit_narrator
from storyreel_train.video.run import Run

FROZEN, EMB, BRNN, RESBRNN = "Frozen backbone", "EMB", "BRNN", "ResBRNN"
NARRATOR = "Narrator"
_VARIANTS = {
    "Narrator IoU": Variant(iou_reward=True),
    "Narrator w/o x": Variant(raw_features=True),
    "Narrator w/o fl": Variant(fixed_length=True),
}


@dataclass(frozen=True, slots=True)
class Systems:
    """What one run gives to be measured, by the names of the tables' rows."""

    run: Run
    matchers: dict[str, Matcher]
    selectors: dict[str, ClipSelector]


def fit(run: Run, variant: Variant, *, shortcut: bool = True) -> ClipSelector:
    """The three stages. The selector holds its matcher."""
    selector = fit_narrator(run, fit_resbrnn(run, fit_encoders(run), shortcut=shortcut), variant)
    run.plot()
    return selector


def fit_systems(run: Run, *, stories: bool, ablations: bool) -> Systems:
    """Without `stories`, only what sentence retrieval needs."""
    matchers = _frozen(run) | {EMB: fit_encoders(run)}
    if ablations:
        matchers[BRNN] = fit_resbrnn(run, matchers[EMB], shortcut=False)
    matchers[RESBRNN] = fit_resbrnn(run, matchers[EMB])
    variants = (_VARIANTS if ablations else {}) | ({NARRATOR: Variant()} if stories else {})
    selectors = {name: fit_narrator(run, matchers[RESBRNN], each, name) for name, each in variants.items()}
    run.plot()
    return Systems(run, matchers, selectors)


def bundled_systems(run: Run, bundle: Bundle) -> Systems:
    matcher = bundle.matcher
    matchers = _frozen(run) | {EMB: Matcher(matcher.encoders), RESBRNN: matcher}
    return Systems(run, matchers, {NARRATOR: ClipSelector.load(bundle.folder, matcher)})


def write_bundle(selector: ClipSelector, base: Bundle, out: Path) -> None:
    """A copy of `base` with these networks in the place of its own."""
    left_out = shutil.ignore_patterns(".*", "__*", RECEIPT)
    with staged(out) as folder:
        shutil.copytree(
            base.folder, folder, ignore=left_out, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
        selector.matcher.save(folder)
        selector.save(folder)
        Bundle.load(folder).save()  # A large corpus's index is of the old encoder's vectors.


def _frozen(run: Run) -> dict[str, Matcher]:
    return {FROZEN: untrained(run)} if run.recipe.on_backbone else {}

"""The writers that look: each sentence is drafted from its picture and its evidence, then checked."""

from collections.abc import Mapping, Sequence

import numpy as np

from storyreel_models.backbone import SentenceEmbedder
from storyreel_models.bundle import Bundle
from storyreel_models.checking import Checker, Claims
from storyreel_models.retrieval.choice import Option, choose, choose_or_drop
from storyreel_models.retrieval.corpus import Place
from storyreel_models.story import Progress, part_of
from storyreel_models.vectors import Vectors
from storyreel_models.writers import prompts
from storyreel_models.writers.drafting import Drafter, hints
from storyreel_models.writers.flow import flowing
from storyreel_models.writers.language_model import Attempt, Draft
from storyreel_models.writers.moment import Line, Moment
from storyreel_models.writers.voice import (
    REPEAT_COST,
    fit_to_place,
    is_faithful,
    is_first_person,
    is_onlooking,
    owning_repeats,
    placed,
    places,
)

_LIVELINESS = {
    prompts.OPENING: 0.08,
    prompts.MAIN_FACT: 0.05,
    prompts.PLAIN_FACT: 0.0,
    prompts.OTHER_FACT: -0.1,
}
"""The merit that a draft gains, beside a scene that is as safe."""
_POINTERS = [
    Option("For a moment, the scene changes.", 0.5),
    Option("Briefly, something else comes into view.", 0.5),
]
"""All that holds of an odd moment about which any more would be a guess. Its picture shows the rest."""

# What a retelling gains in merit.
_FIRST_PERSON = 0.1
_FLUENCY = 0.05
_AS_ONLOOKERS = -0.15
_LIMP = -0.12
_LAST_RESORT = -1.5


class Observer:
    """Finds what can be said of each moment, in the present tense: checked drafts, and plainer scenes."""

    def __init__(self, bundle: Bundle, checker: Checker) -> None:
        self.drafter = Drafter(bundle)
        self._embed = SentenceEmbedder()
        self._checker = checker

    def facts(self, moments: Sequence[Moment], progress: Progress) -> list[list[Option]]:
        drafts = self.drafter.describe(moments, progress)
        texts = list(dict.fromkeys(draft.text for written in drafts for draft in written))
        vectors = dict(zip(texts, self._embed(texts), strict=True)) if texts else {}
        return [
            self._checked(moment, written, vectors) + moment.evidence.options
            for moment, written in zip(moments, drafts, strict=True)
        ]

    def _checked(
        self, moment: Moment, drafts: Sequence[Draft], vectors: Mapping[str, Vectors]
    ) -> list[Option]:
        if not drafts:
            return []
        texts = [draft.text for draft in drafts]
        claims = Claims(
            texts, np.stack([vectors[text] for text in texts]), [draft.log_chances for draft in drafts]
        )
        merits = self._checker.merits(moment.evidence.sight, claims)
        merits += [_LIVELINESS[draft.cue] for draft in drafts]
        meanings = self._checker.meanings(claims.vectors)
        return [Option(*each) for each in zip(texts, merits.tolist(), meanings, strict=True)]


class EvidenceVideoWriter:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def write(self, moments: Sequence[Moment], progress: Progress) -> dict[int, Line]:
        options = self._observer.facts(moments, progress)
        # What is odd at either end is mostly a title or credits.
        for facts, moment in zip(options[1:-1], moments[1:-1], strict=True):
            facts += _POINTERS if moment.is_fleeting else []
        picks = choose_or_drop(options, [moment.needed_merit for moment in moments])
        texts = flowing([options[n][pick].text for n, pick in picks.items()], [moments[n] for n in picks])
        return {n: Line(text, hints(moments[n].evidence)) for n, text in zip(picks, texts, strict=True)}


class EvidencePhotoWriter:
    """Retells each fact without its picture, so that the voice can add nothing that was not checked."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def write(self, moments: Sequence[Moment], progress: Progress) -> dict[int, Line]:
        facts = _chosen(self._observer.facts(moments, part_of(progress, 0, 0.6)))
        wanted = places(len(moments))
        asked = [prompts.retelling(fact) for fact in facts]
        drafts = self._observer.drafter.model.draft(
            asked, [_attempts(place) for place in wanted], part_of(progress, 0.6, 1)
        )
        options = [_retellings(*each) for each in zip(moments, facts, drafts, wanted, strict=True)]
        texts = owning_repeats(_chosen(options))
        return {n: Line(text, hints(moments[n].evidence)) for n, text in enumerate(texts)}


def _chosen(options: Sequence[Sequence[Option]]) -> list[str]:
    return [offered[pick].text for offered, pick in zip(options, choose(options, REPEAT_COST), strict=True)]


def _attempts(place: Place) -> list[Attempt]:
    cues = dict.fromkeys([prompts.TOLD_AT[place], prompts.TOLD_AT[Place.MIDDLE]])
    return [Attempt(cue, sampled) for cue in cues for sampled in (False, True, True)]


def _retellings(moment: Moment, fact: str, drafts: Sequence[Draft], place: Place) -> list[Option]:
    """The faithful drafts, the fact's own `told` if it is a scene, and as a last resort any other scene's."""

    def option(told: str, written_for: Place, merit: float) -> Option:
        gain = merit + fit_to_place(written_for, place) + _voice_merit(told)
        return Option(placed(told, written_for, place), gain)

    options = []
    for draft in drafts:
        if is_faithful(draft.text, fact):
            written_for = place if draft.cue == prompts.TOLD_AT[place] else Place.MIDDLE
            options.append(option(draft.text, written_for, _FLUENCY * sum(draft.log_chances)))
    for match in moment.evidence.candidates:
        merit = 0 if match.scene.seen == fact else _LAST_RESORT + match.merit / 2
        options.append(option(match.scene.told, match.scene.place, merit))
    return options


def _voice_merit(told: str) -> float:
    return (
        _FIRST_PERSON * is_first_person(told)
        + _AS_ONLOOKERS * is_onlooking(told)
        + _LIMP * told.startswith("We had ")
    )

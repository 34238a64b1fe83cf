"""The writers that look: each sentence is drafted from its picture and its evidence, then checked."""

from collections.abc import Callable, Sequence
from functools import partial

from storyreel_models.backbone import SentenceEmbedder
from storyreel_models.bundle import Bundle
from storyreel_models.checking import Checker, Claims
from storyreel_models.retrieval.choice import Option, choose
from storyreel_models.retrieval.corpus import Place
from storyreel_models.runtime.engines import load_engine
from storyreel_models.runtime.towers import WRITER_PICTURES
from storyreel_models.story import Progress, part_of
from storyreel_models.writers import prompts
from storyreel_models.writers.drafting import describe, hints, load_language_model, writer_pixels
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

_WRITTEN = 0.05
"""Between a draft and a scene that are about as safe, the draft is the livelier."""

# What a retelling gains in merit.
_FIRST_PERSON = 0.1
_FLUENCY = 0.05
_AS_ONLOOKERS = -0.15
_LAST_RESORT = -1.5

Chooser = Callable[[Sequence[Sequence[Option]]], list[int]]
_choose_for_photos: Chooser = partial(choose, repeat_cost=REPEAT_COST)


class Observer:
    """Finds each moment's fact, in the present tense: a draft that passes the check, or a plainer scene."""

    def __init__(self, bundle: Bundle, checker: Checker) -> None:
        self.model = load_language_model(bundle)
        self._see = load_engine(WRITER_PICTURES)
        self._embed = SentenceEmbedder()
        self._checker = checker

    def observe(self, moments: Sequence[Moment], chosen: Chooser, progress: Progress) -> list[Line]:
        pictures = self._see([writer_pixels(moment.picture) for moment in moments], part_of(progress, 0, 0.5))
        evidence = [hints(moment.evidence) for moment in moments]
        drafts = describe(self.model, pictures, evidence, part_of(progress, 0.5, 1))
        options = [
            self._checked(moment, written)
            + [Option(match.scene.seen, match.merit) for match in moment.evidence.candidates]
            for moment, written in zip(moments, drafts, strict=True)
        ]
        return [
            Line(offered[pick].text, hinted)
            for offered, pick, hinted in zip(options, chosen(options), evidence, strict=True)
        ]

    def _checked(self, moment: Moment, drafts: Sequence[Draft]) -> list[Option]:
        if not drafts:
            return []
        texts = [draft.text for draft in drafts]
        claims = Claims(texts, self._embed(texts), [draft.log_chances for draft in drafts])
        merits = self._checker.check(moment.evidence.sight, claims).merit
        return [Option(*pair) for pair in zip(texts, (merits + _WRITTEN).tolist(), strict=True)]


class EvidenceVideoWriter:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def write(self, moments: Sequence[Moment], progress: Progress) -> list[Line]:
        facts = self._observer.observe(moments, choose, progress)
        texts = flowing([fact.text for fact in facts], moments)
        return [Line(text, fact.evidence) for text, fact in zip(texts, facts, strict=True)]


class EvidencePhotoWriter:
    """Retells each fact without its picture, so that the voice can add nothing that was not checked."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def write(self, moments: Sequence[Moment], progress: Progress) -> list[Line]:
        facts = self._observer.observe(moments, _choose_for_photos, part_of(progress, 0, 0.8))
        wanted = places(len(moments))
        asked = [prompts.retelling(fact.text) for fact in facts]
        drafts = self._observer.model.draft(
            asked, [_attempts(place) for place in wanted], part_of(progress, 0.8, 1)
        )
        options = [_retellings(*each) for each in zip(moments, facts, drafts, wanted, strict=True)]
        texts = [
            offered[pick].text for offered, pick in zip(options, _choose_for_photos(options), strict=True)
        ]
        return [Line(text, fact.evidence) for text, fact in zip(owning_repeats(texts), facts, strict=True)]


def _attempts(place: Place) -> list[Attempt]:
    cues = dict.fromkeys([prompts.TOLD_AT[place], prompts.TOLD_AT[Place.MIDDLE]])
    return [Attempt(cue, sampled) for cue in cues for sampled in (False, True, True)]


def _retellings(moment: Moment, fact: Line, drafts: Sequence[Draft], place: Place) -> list[Option]:
    """The faithful drafts, the fact's own `told` if it is a scene, and as a last resort any other scene's."""
    told = [
        (
            draft.text,
            place if draft.cue == prompts.TOLD_AT[place] else Place.MIDDLE,
            _FLUENCY * sum(draft.log_chances),
        )
        for draft in drafts
        if is_faithful(draft.text, fact.text)
    ] + [
        (
            match.scene.told,
            match.scene.place,
            0 if match.scene.seen == fact.text else _LAST_RESORT + match.merit / 2,
        )
        for match in moment.evidence.candidates
    ]
    return [
        Option(
            placed(text, written_for, place),
            merit + fit_to_place(written_for, place) + _voice_merit(text),
        )
        for text, written_for, merit in told
    ]


def _voice_merit(told: str) -> float:
    return _FIRST_PERSON * is_first_person(told) + _AS_ONLOOKERS * is_onlooking(told)

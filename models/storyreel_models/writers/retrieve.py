"""The writers that say the retrieved sentences themselves."""

from collections.abc import Sequence

from storyreel_models.retrieval.choice import Option, choose, choose_or_drop
from storyreel_models.retrieval.corpus import Place
from storyreel_models.story import Progress
from storyreel_models.writers.moment import Line, Moment
from storyreel_models.writers.voice import REPEAT_COST, fit_to_place, owning_repeats, placed, places


class RetrieveVideoWriter:
    def write(self, moments: Sequence[Moment], progress: Progress) -> dict[int, Line]:
        options = [moment.evidence.options for moment in moments]
        picks = choose_or_drop(options, [moment.needed_merit for moment in moments])
        return {n: Line(options[n][pick].text, (options[n][pick].text,)) for n, pick in picks.items()}


class RetrievePhotoWriter:
    """Chooses the scenes again, for how their `told` voices read together and in their places."""

    def write(self, moments: Sequence[Moment], progress: Progress) -> dict[int, Line]:
        wanted = places(len(moments))
        picks = choose([_told(*each) for each in zip(moments, wanted, strict=True)], REPEAT_COST)
        scenes = [moment.evidence.candidates[pick].scene for moment, pick in zip(moments, picks, strict=True)]
        texts = owning_repeats([placed(scene.told, scene.place, wanted[n]) for n, scene in enumerate(scenes)])
        return {n: Line(texts[n], (scene.seen,)) for n, scene in enumerate(scenes)}


def _told(moment: Moment, place: Place) -> list[Option]:
    return [
        Option(match.scene.told, match.merit + fit_to_place(match.scene.place, place))
        for match in moment.evidence.candidates
    ]

"""Writes a photo story with the two-channel model."""

from collections.abc import Sequence

import numpy as np

from storyreel_models.bundle import Bundle
from storyreel_models.nets.beam_search import write_story
from storyreel_models.nets.checkpoint import load_network
from storyreel_models.nets.story_words import UNKNOWN
from storyreel_models.nets.two_channel import TwoChannel, TwoChannelConfig
from storyreel_models.retrieval.corpus import Place
from storyreel_models.retrieval.retriever import Evidence
from storyreel_models.retrieval.story_evidence import STITCHED, StoryEvidence
from storyreel_models.story import Progress
from storyreel_models.words import runs
from storyreel_models.writers.moment import Line, Moment
from storyreel_models.writers.voice import places

NETWORK = "two-channel"

Phrases = set[tuple[str, ...]]


class Seq2SeqWriter:
    def __init__(self, bundle: Bundle) -> None:
        self._model = load_network(bundle.folder, NETWORK, TwoChannelConfig, TwoChannel)
        self._evidence, self._scenes = StoryEvidence(bundle), bundle.corpus.scenes

    def write(self, moments: Sequence[Moment], progress: Progress) -> dict[int, Line]:
        photos = np.stack([moment.vector for moment in moments])
        stories = self._evidence.gather(photos, self._nearest([moment.evidence for moment in moments]))
        lines = {}
        for photo, text in enumerate(write_story(self._model, photos, stories, guides=stories[:STITCHED])):
            lines[photo] = Line(text, tuple(dict.fromkeys(story[photo] for story in stories)))
            progress(len(lines) / len(moments))
        return lines

    def _nearest(self, found: Sequence[Evidence]) -> list[list[int]]:
        """Each photo's rows, best first, but led by those that the search is free to follow."""
        nearest = [
            list(dict.fromkeys(match.row for match in (each.chosen, *each.candidates))) for each in found
        ]
        wanted = places(len(found))
        taken: Phrases = set()
        for rank in range(STITCHED):
            for photo, rows in enumerate(nearest):
                free = (row for row in rows[rank:] if self._can_say(row, wanted[photo], taken))
                if (row := next(free, None)) is not None:
                    rows.insert(rank, rows.pop(rows.index(row)))
                    taken |= runs(self._scenes[row].told)
        return nearest

    def _can_say(self, row: int, place: Place, taken: Phrases) -> bool:
        scene = self._scenes[row]
        is_known = UNKNOWN not in self._model.words.encode(scene.told)
        return is_known and scene.place in (Place.MIDDLE, place) and taken.isdisjoint(runs(scene.told))

"""A query in, moments out. Importing this loads the models' libraries."""

from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from storyreel.search.footage import FootageReader
from storyreel.search.hits import Hit, hits_of
from storyreel.search.index import FrameIndex
from storyreel.search.presence import Concordance
from storyreel.search.ranking import Query, score_frames
from storyreel.search.space import SentenceSpace
from storyreel.search.wording import Wording
from storyreel.store.records import Filters
from storyreel_models.backbone import SentenceEmbedder
from storyreel_models.bundle import Bundle, embedded_texts

MIN_SHORTLIST = 32


class Searcher:
    """Safe to call from several threads."""

    def __init__(self, engine: sa.Engine) -> None:
        self._embed = SentenceEmbedder()
        self._reader = FootageReader(engine)
        # Never the user's own corpus, which may be too narrow to stand for all that people say.
        shipped = Bundle.load()
        self._space = SentenceSpace(np.concatenate([shipped.scene_vectors, shipped.title_vectors]))
        self._concordance = Concordance(embedded_texts(shipped.corpus), self._space)
        self._index = FrameIndex(self._reader, self._space)

    def find(self, text: str, filters: Filters, limit: int) -> list[Hit]:
        """Best first. The index only shortlists: what is scored and returned is read from the database."""
        vector, wording = self._embed([text])[0], Wording(text)
        query = Query(self._space.reshaped(vector), wording, self._concordance.claim(vector, wording))
        seen = self._index.shortlist(query.reshaped, filters, max(limit, MIN_SHORTLIST))
        words = " ".join(wording.words)
        said = self._reader.editions(replace(filters, q=words), newest=limit) if words else {}
        shortlist = self._reader.footage([*seen.story_ids, *said])
        scored = score_frames(query, shortlist, seen.frames_searched, self._space)
        hits = [hit for footage, scores in scored for hit in hits_of(footage, scores)]
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

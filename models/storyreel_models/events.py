"""What kind of event a story's pictures show, and what to call the story."""

from collections import defaultdict
from dataclasses import dataclass

import torch

from storyreel_models.bundle import Bundle
from storyreel_models.nets.checkpoint import load_network
from storyreel_models.nets.event_scorer import NAME, EventScorer, EventScorerConfig
from storyreel_models.retrieval.corpus import NO_EVENT, TITLE_CARD
from storyreel_models.vectors import Vectors
from storyreel_models.voting import Ballot, Votes

_ACTIVITY_SHARE = 0.4
"""Of the event type's votes, for the leading activity to be named."""
_NO_SCENE_FITS = 0.08
"""In a small corpus, an event type can get all the votes only for want of a rival."""
_TITLE_SHORTFALL = 0.033
"""A heading is true if, on average, it fits the pictures nearly as well as their best scenes do."""


@dataclass(frozen=True, slots=True)
class Event:
    event_type: str
    score: float
    """The chance that `event_type` is right."""
    activity: str | None
    title: str | None
    """None where the corpus has no name for what is shown."""


class EventClassifier:
    def __init__(self, bundle: Bundle, ballot: Ballot) -> None:
        self._bundle, self._ballot = bundle, ballot
        self._scorer = load_network(bundle.folder, NAME, EventScorerConfig, EventScorer)

    def classify(self, votes: Votes) -> Event:
        summaries = self._ballot.summaries(self._ballot.event_shares(votes))
        scores = self._scorer(torch.from_numpy(summaries)).sigmoid().tolist()
        chances = dict(zip(self._ballot.event_types, scores, strict=True))
        chances[NO_EVENT] = 0.0
        event_type = max(chances, key=chances.__getitem__)
        score = chances[event_type]
        if votes.best_fit < _NO_SCENE_FITS:
            score = 0.0
        if score < self._scorer.config.threshold:
            event_type, score = NO_EVENT, 1 - score
        activity = self._activity(event_type, votes.shares.mean(axis=0))
        return Event(event_type, round(score, 3), activity, self._title(event_type, activity, votes))

    def _activity(self, event_type: str, votes: Vectors) -> str | None:
        cast: dict[str | None, list[float]] = defaultdict(list)
        for scene, vote in zip(self._ballot.scenes, votes.tolist(), strict=True):
            if scene.event_type == event_type:
                cast[scene.activity].append(vote)
        # Squared, so that a clear lead over many near rivals shows as a large share.
        tally = {activity: sum(own) ** 2 / len(own) for activity, own in cast.items()}
        leader = max(tally, key=tally.__getitem__, default=None)
        clear = leader not in (None, TITLE_CARD) and tally[leader] >= _ACTIVITY_SHARE * sum(tally.values())
        return leader if clear else None

    def _title(self, event_type: str, activity: str | None, votes: Votes) -> str | None:
        """A heading from the corpus if one fits, or else the name of the activity or of the event."""
        corpus = self._bundle.corpus
        fits = (self._bundle.title_vectors @ votes.pictures.mean(axis=0)).tolist()
        headings: dict[str | None, float] = {
            story.title: fit
            for story, fit in zip(corpus.titled_stories, fits, strict=True)
            if (story.event_type, story.activity) == (event_type, activity)
        }
        name = None if event_type == NO_EVENT else corpus.event_titles[event_type]
        plain = (activity or "").replace("_", " ").capitalize() or name
        headings[plain] = votes.best_fit - _TITLE_SHORTFALL
        return max(headings, key=headings.__getitem__)

"""Users' stories and ours as one corpus."""

from collections import Counter
from dataclasses import replace

import numpy as np

from storyreel_models.retrieval.corpus import NO_EVENT, Corpus, SceneStory
from storyreel_models.retrieval.index import VectorIndex
from storyreel_train.indexing.embedding import Embed
from storyreel_train.indexing.sources import UNLABELLED, corpus_of

_VOTERS = 5
_SHARE_FOR_AN_EVENT = 0.2
"""Most of a story's sentences could be said of any day, so an event needs far less than a majority."""


def label_events(corpus: Corpus, known: Corpus, embed: Embed) -> Corpus:
    """Gives each unlabelled story the event that is commonest among the `known` scenes nearest to its own.

    Filed under `other`, a dataset's birthdays would count against every birthday.
    """
    texts = [scene.seen for scene in corpus.scenes if scene.event_type == UNLABELLED]
    if not texts:
        return corpus
    index = VectorIndex.build(embed([scene.seen for scene in known.scenes]))
    nearest = dict(zip(texts, index.search(embed(texts), _VOTERS)[1], strict=True))

    def labelled(story: SceneStory) -> SceneStory:
        if story.event_type != UNLABELLED:
            return story
        rows = np.concatenate([nearest[scene.seen] for scene in story.scenes])
        votes = Counter(known.scenes[row].event_type for row in rows)
        events = (name for name, count in votes.most_common() if count >= _SHARE_FOR_AN_EVENT * len(rows))
        event_type = next((name for name in events if name != NO_EVENT), NO_EVENT)
        scenes = tuple(replace(scene, event_type=event_type) for scene in story.scenes)
        return replace(story, event_type=event_type, scenes=scenes)

    found = corpus_of(map(labelled, corpus.stories))
    return Corpus(found.stories, {**found.event_titles, **corpus.event_titles})


def merge(ours: Corpus, theirs: Corpus) -> Corpus:
    """Keeps a sentence only where it first occurs, theirs before ours, or a story could say it twice."""
    said: set[str] = set()
    stories = []
    for story in (*theirs.stories, *ours.stories):
        fresh = []
        for scene in story.scenes:
            if (key := scene.seen.casefold().rstrip(" .!")) not in said:
                said.add(key)
                fresh.append(scene)
        if fresh:
            stories.append(replace(story, scenes=tuple(fresh)))
    titles = {**theirs.event_titles, **ours.event_titles}
    return Corpus(tuple(stories), {story.event_type: titles[story.event_type] for story in stories})

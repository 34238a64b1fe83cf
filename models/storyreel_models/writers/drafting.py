"""Drafts sentences from a picture and its evidence, and keeps those that can be said."""

import re
from collections.abc import Sequence
from functools import partial

import torch

from storyreel_models.bundle import Bundle
from storyreel_models.errors import BundleError
from storyreel_models.nets import adapters, connector
from storyreel_models.nets.checkpoint import load_network
from storyreel_models.retrieval.retriever import Evidence
from storyreel_models.runtime.decoder import load_reader
from storyreel_models.runtime.hub import WRITER
from storyreel_models.story import Progress
from storyreel_models.words import is_name, lemmas, stutters
from storyreel_models.writers import prompts
from storyreel_models.writers.language_model import Attempt, Draft, LanguageModel
from storyreel_models.writers.moment import Moment

_sure = partial(Attempt, min_log_chance=-7)
"""Of the drafts that the writer is less sure of, most are false."""
_FACTS = [_sure(cue) for cue in prompts.FACTS]
_SETTING_THE_SCENE = (*_FACTS, _sure(prompts.OPENING))
_WHOLE_SENTENCE = re.compile(r"[A-Z][a-z'-]*,?(?: [A-Za-z'-]+,?){2,}\.")
_GUESSES = lemmas(
    "man woman boy girl lady guy he she him his her mother father mom dad son daughter brother sister parent "
    "grandmother grandfather husband wife family friend owner grandma grandpa aunt uncle male female "
    "gentleman couple"
)


def load_adapters(bundle: Bundle) -> adapters.Adapters:
    folder = bundle.folder_with(connector.NAME)  # Adapters work only with their own connector.
    loaded = load_network(folder, adapters.NAME, adapters.AdaptersConfig, adapters.Adapters)
    if loaded.config.base_model != WRITER.name:
        raise BundleError(
            f"The writer's adapters in {folder} are for {loaded.config.base_model}, "
            f"not {WRITER.name}. Train them again with `storyreel-train fit-writer`."
        )
    return loaded


def load_connector(bundle: Bundle) -> connector.Connector:
    return load_network(
        bundle.folder_with(connector.NAME), connector.NAME, connector.ConnectorConfig, connector.Connector
    )


def hints(evidence: Evidence) -> tuple[str, ...]:
    seen = dict.fromkeys(match.scene.seen for match in (evidence.chosen, *evidence.candidates))
    return tuple(seen)[: prompts.HINTS]


class Drafter:
    def __init__(self, bundle: Bundle) -> None:
        self._connector = load_connector(bundle)
        self.model = LanguageModel(load_reader(load_adapters(bundle)))

    def describe(self, moments: Sequence[Moment], progress: Progress) -> list[list[Draft]]:
        """Different drafts for each moment. There may be none."""
        evidence = [hints(moment.evidence) for moment in moments]
        asked = [
            prompts.describing(self._connector(torch.from_numpy(moment.features)), hinted)
            for moment, hinted in zip(moments, evidence, strict=True)
        ]
        attempts = [_SETTING_THE_SCENE if moment.sets_the_scene else _FACTS for moment in moments]
        return [
            list({draft.text: draft for draft in drafts if can_be_seen(draft.text, hinted)}.values())
            for drafts, hinted in zip(self.model.draft(asked, attempts, progress), evidence, strict=True)
        ]


def can_be_seen(text: str, evidence: Sequence[str]) -> bool:
    """A whole sentence with no figure or quotation, and no name, gender or relationship of its own."""
    if not _WHOLE_SENTENCE.fullmatch(text) or stutters(text):
        return False
    names = lemmas(
        " ".join(word for n, word in enumerate(text.split()) if (word[0].isupper() if n else is_name(word)))
    )
    return (names | (lemmas(text) & _GUESSES)) <= lemmas(" ".join(evidence))

"""Sentences compared by their words."""

import re
from functools import lru_cache

from simplemma import is_known, lemmatize

_WORD = re.compile(r"[^\W\d_]+")
_GRAMMAR = frozenset(
    _WORD.findall("a an the of in on at to with and be for from by as it its their there up s")
)
_FILLERS = frozenset(_WORD.findall("person people someone we our us one some out sit stand lie"))
REPEATED_RUN = 4
_REMEMBERED = 32_768


@lru_cache(_REMEMBERED)
def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


@lru_cache(_REMEMBERED)
def lemmas(text: str) -> frozenset[str]:
    """The words that carry meaning, in the form that makes `rides`, `riding` and `rode` one."""
    return frozenset(lemmatize(word, "en").lower() for word in words(text)) - _GRAMMAR


@lru_cache(_REMEMBERED)
def runs(text: str) -> frozenset[tuple[str, ...]]:
    """Its runs of four words. A story that repeats one sounds mechanical."""
    spoken = words(text)
    return frozenset(spoken[start : start + REPEATED_RUN] for start in range(len(spoken) - REPEATED_RUN + 1))


def share_said(text: str, other: str) -> float:
    """The share of its meaningful words that `other` has too: 1 if it adds nothing to that."""
    ours = lemmas(text) - _FILLERS
    return len(ours & lemmas(other)) / max(len(ours), 1)


def is_name(word: str) -> bool:
    """Whether the dictionary spells it with a capital, as `Santa`, or does not know it."""
    spoken = words(word)
    return bool(spoken) and (not is_known(spoken[0], "en") or lemmatize(spoken[0], "en")[0].isupper())


def stutters(text: str) -> bool:
    """Whether it says a meaningful word twice, as a small model does when it has lost its way."""
    meaningful = [word for word in words(text) if lemmas(word)]
    return len(set(meaningful)) < len(meaningful)

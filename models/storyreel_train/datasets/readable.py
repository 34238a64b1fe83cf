"""Datasets' sentences, made fit to print under a picture."""

import re

_NAME = r"\[(?:fe)?male\]"
_RELATION = "aunt|uncle|cousin|friend|pal|buddy|brother|sister|son|daughter|wife|husband|grandma|grandpa"
_DETERMINER = r"\b(?:an?|the|this|that|my|our|his|her|their|your)"
# VIST puts one placeholder for each word of a name.
_PLACEHOLDERS = [
    (rf"{_NAME}(?: {_NAME})*", "[person]"),
    (rf"\b({_RELATION}) \[person\]", r"\1"),
    (r"\[?\blocation\b\]?(?:(?: ,)? \[?location\b\]?)*", "[place]"),
    (r"\[?\borganization\b\]?(?: \[?organization\b\]?)*", "[group]"),
    (r"\ban \[(?=person|place|group)", "a ["),
    (
        rf"({_DETERMINER}(?: (?!(?:at|in|to|of|on|for|from|with|and) )\w+)?) \[(person|place|group)\]",
        r"\1 \2",
    ),
    (r"\[person\]", "someone"),
    (r"\[(place|group)\]", r"a \1"),
]
_TOKENS = [
    (r"`` ?| ?''", '"'),
    (r"-lrb-", "("),
    (r"-rrb-", ")"),
    (r" (?=(?:n't|'(?:s|m|d|re|ve|ll))\b|[.,!?;:%)]|'(?!\w))", ""),
    (r"(?<=[($]) ", ""),
    (r"\b(gon|wan) na\b", r"\1na"),
    (r"\bi\b", "I"),
]


def whole_sentence(text: str) -> str:
    """With a capital and a full stop, which people typing captions often leave out."""
    text = re.sub(r'(?:^"?|[.!?] "?)[a-z]', lambda start: start[0].upper(), text.rstrip(" ,;:"))
    return text if text.rstrip("\"')").endswith((".", "!", "?")) else f"{text}."


def readable_vist(text: str) -> str:
    """Undoes VIST's tokenising, and puts plain words where its placeholders stand for names."""
    for pattern, replacement in _PLACEHOLDERS + _TOKENS:
        text = re.sub(pattern, replacement, text)
    return whole_sentence(text)

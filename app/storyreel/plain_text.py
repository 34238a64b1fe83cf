"""Other people's text, made fit for a line of a file or a terminal."""

import re

# Controls other than a line's end, line separators, bidirectional overrides, and bytes that were not UTF-8.
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str) -> str:
    """Each run of white space becomes a space, and each character that could steer a terminal U+FFFD."""
    return _UNSAFE.sub("\N{REPLACEMENT CHARACTER}", " ".join(text.split()))


def safe_json(document: str) -> str:
    """The same value. JSON may leave some of those characters bare, and `splitlines` would cut at them."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", document)

"""A story as a page to read."""

import base64
import re
from collections.abc import Sequence
from importlib.resources import files

import jinja2

from storyreel.exports.outline import Outline

# Those of CommonMark, and of the usual tables, strike-through, mathematics and attributes.
_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>&#|~${}]")


def markdown(outline: Outline) -> str:
    """No line starts with a user's text, so none can become a list, a rule or a quotation."""
    blocks = [
        f"# {_escaped(outline.title)}",
        f"*{_escaped(' · '.join(outline.facts))}*",
        *(f"**{_escaped(line.label)}** {_escaped(line.text)}" for line in outline.lines),
    ]
    return "\n\n".join(blocks) + "\n"


def web_page(outline: Outline, jpegs: Sequence[bytes]) -> str:
    """One file that holds its pictures, a JPEG for each line, and needs nothing else."""
    source = files("storyreel.exports").joinpath("story.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, keep_trailing_newline=True)
    pictures = [base64.b64encode(jpeg).decode() for jpeg in jpegs]
    scenes = zip(outline.lines, pictures, strict=True)
    return environment.from_string(source).render(story=outline, scenes=scenes)


def _escaped(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)

"""UTF-8 files as people save them. Whatever else is refused, with its file and line."""

import io
from collections.abc import Iterator
from pathlib import Path

from storyreel_models.errors import BadDataError

_CURE = "Save the file as UTF-8 text."


def bad_line(path: Path, number: int, problem: str) -> BadDataError:
    return BadDataError(f"{path}, line {number}: {problem}")


def read_text(path: Path) -> str:
    """Without a byte-order mark, and with every kind of line end as `\\n`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadDataError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        number = len(error.object[: error.start + 1].splitlines())
        raise bad_line(path, number, f"this is not UTF-8. {_CURE}") from error
    # UTF-16 without its mark decodes without complaint, into letters with a zero between each two.
    if (zero := text.find("\0")) >= 0:
        raise bad_line(path, text.count("\n", 0, zero) + 1, f"this is not UTF-8. {_CURE}")
    return text


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, and numbered as an editor numbers them."""
    for number, line in enumerate(io.StringIO(read_text(path)), start=1):
        # Files that were joined keep a byte-order mark where each began.
        if text := line.lstrip("\ufeff").strip():
            yield number, text

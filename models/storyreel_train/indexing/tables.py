"""CSV files as spreadsheets save them."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from storyreel_models.retrieval.corpus import label_of, plain_text
from storyreel_models.text_files import bad_line, read_text

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\0"
_HEADER_WITHIN_LINES = 20


def read_table(path: Path, one_of: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's first line, and its filled cells by column. The header is the line that names `one_of`."""
    lines = io.StringIO(read_text(path)).readlines()
    start, delimiter, header = _header(path, lines, one_of)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    named = max(column for column, name in enumerate(header, start=1) if name)
    number = start + 1
    try:
        for row in reader:
            cells = [plain_text(cell) for cell in row]
            if any(cells[named:]):
                raise bad_line(path, number, f"a cell has no column. Quote a text that holds {delimiter!r}.")
            filled = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
            is_header = all(label_of(cell) == name for name, cell in filled.items())
            if filled and not is_header:
                yield number, filled
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise bad_line(path, number, f"its quotation marks do not pair up ({error}).") from error


def _header(path: Path, lines: list[str], one_of: Collection[str]) -> tuple[int, str, list[str]]:
    """How many lines end with the header, the delimiter, and the columns' names."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN_LINES), start=1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                names = [label_of(cell) for cell in cells]
                if any(name in one_of for name in names):
                    if twice := [name for name in names if name and names.count(name) > 1]:
                        raise bad_line(path, number, f"two columns are named `{twice[0]}`. Keep one.")
                    # With one column, a spreadsheet that would part cells with `;` quotes no comma.
                    return number, delimiter if len(names) > 1 else _NO_DELIMITER, names
    raise bad_line(path, 1, f"it needs a header row, with a column named {' or '.join(one_of)}.")

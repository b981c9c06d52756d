"""CSV tables, as programs, spreadsheets and people write them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.io import limits
from recog.io.files import PathLike, composed, read_text

TABLE_SUFFIXES = frozenset({".csv", ".tsv"})

_DELIMITERS = ",;\t| "
_HEADER_WITHIN = 100  # rows: room for a title and an instrument's preamble
_FIRST_BYTES = 16_384  # room for those rows
_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]\s*$")  # `X (px)` is x
_UNIT_CELL = re.compile(r"[\s(\[]*(-|px|pixels?|[mc]?m|in|deg(rees)?|\N{DEGREE SIGN})?[\s)\]]*", re.IGNORECASE)
_TOTAL = re.compile(r"\s*(total|sum):?\s*", re.IGNORECASE)
_FULL_WIDTH = {0xFEE0 + code: code for code in range(ord("!"), ord("~") + 1)}  # as East Asian keyboards type
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{DEGREE SIGN}": None}) | _FULL_WIDTH
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([,\s'\N{RIGHT SINGLE QUOTATION MARK}]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([.\s'\N{RIGHT SINGLE QUOTATION MARK}]\d{3})+(,\d*)?"),
}
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d?[.,]\d{3}")


class Table:
    """The rows under the first header that has all columns of one of `forms`; `form` is that one.

    Where ("x", "y") is a form, two columns of numbers need no header.
    """

    def __init__(self, path: PathLike, forms: Sequence[tuple[str, ...]]) -> None:
        text = read_text(path)
        limits.TABLE_LINES.check(max(text.count("\n"), text.count("\r")))
        try:
            self._delimiter, skipped, self.header, self.form = _layout(text, forms)
            rows = list(_rows(text, self._delimiter))[skipped:]
        except csv.Error as error:
            raise InputError(f"not a CSV table: {error}") from None
        self.row_numbers = [number for number, row in enumerate(rows, skipped + 1) if _holds_data(row)]
        if self.row_numbers and all(map(_UNIT_CELL.fullmatch, rows[self.row_numbers[0] - skipped - 1])):
            del self.row_numbers[0]
        if self.row_numbers and _TOTAL.fullmatch(rows[self.row_numbers[-1] - skipped - 1][0]):
            del self.row_numbers[-1]
        if len(self.row_numbers) < len(rows):
            rows = [rows[number - skipped - 1] for number in self.row_numbers]
        self._columns = list(zip_longest(*rows, fillvalue=""))
        for surplus in self._columns[len(self.header) :]:
            for number, cell in zip(self.row_numbers, surplus, strict=True):
                if cell.strip():
                    hint = "; with decimal commas, separate columns by semicolons" if self._delimiter == "," else ""
                    raise InputError(f"row {number} has more cells than the table's {len(self.header)} columns{hint}")

    def __len__(self) -> int:
        return len(self.row_numbers)

    def has(self, name: str) -> bool:
        """Whether a column exists and holds anything."""
        return name in self.header and any(map(str.strip, self._cells(name)))

    def words(self, name: str) -> tuple[str, ...]:
        """A column of text, none of it blank."""
        words = tuple(composed(cell.strip()) for cell in self._cells(name))
        if "" in words:
            raise self.fault(words.index(""), name, "the cell is empty")
        if all(word.endswith(".0") and word[:-2].isdecimal() for word in words):  # numbers, as pandas writes them
            return tuple(word[:-2] for word in words)
        return words

    def check_spellings(self, name: str, groups: Sequence[str] = ()) -> None:
        """Refuse names that differ as slips of typing do, unless one of the rows' `groups` uses both."""
        words = self.words(name)
        first: dict[str, str] = {}
        users: dict[str, set[str]] = {word: set() for word in words}
        for word, group in zip(words, groups, strict=False):
            users[word].add(group)
        for word in users:
            other = first.setdefault(" ".join(unicodedata.normalize("NFKC", word).casefold().split()).rstrip("."), word)
            if other != word and not users[word] & users[other]:
                raise self.fault(words.index(word), name, f"{word!a} is nearly {other!a}; spell one name one way")

    def numbers(self, *names: str, gaps: bool = False) -> Array:
        """Finite numbers (rows, names). With `gaps`, a row that leaves all of these columns blank gives NaN."""
        columns = [self._cells(name) for name in names]
        mark = self._decimal_mark(names, columns)
        numbers = np.array([[_number(cell, mark) for cell in column] for column in columns]).T.copy()
        if not np.isfinite(numbers).all():
            for row, place in np.argwhere(~np.isfinite(numbers)).tolist():
                if not gaps or any(column[row].strip() for column in columns):
                    cell = columns[place][row].strip()
                    cause = f"{cell[:40]!r} is not a finite number" if cell else "the cell is empty"
                    raise self.fault(row, names[place], cause)
        return numbers

    def fault(self, row: int, name: str, cause: str) -> InputError:
        """An error about one cell, which it places as a spreadsheet would."""
        return InputError(f"row {self.row_numbers[row]}, column {name}: {cause}")

    def _cells(self, name: str) -> tuple[str, ...]:
        if self.header.count(name) > 1:
            raise InputError(f"two columns are named {name}")
        place = self.header.index(name)
        return self._columns[place] if place < len(self._columns) else ("",) * len(self)

    def _decimal_mark(self, names: Sequence[str], columns: Sequence[Sequence[str]]) -> str:
        """The mark that the numbers prove, or else the one that goes with the delimiter."""
        usual = "," if self._delimiter == ";" else "."
        other = "." if usual == "," else ","
        if not any(other in "".join(column) for column in columns):
            return usual
        doubtful = None
        for name, column in zip(names, columns, strict=True):
            for row, cell in enumerate(map(str.strip, column)):
                if cell.rfind(usual) > cell.rfind(other):
                    return usual
                if other in cell and not _THOUSANDS_OR_DECIMALS.fullmatch(cell):
                    return other
                if other in cell and doubtful is None:
                    cause = f"{cell!r} may hold decimals or thousands; write decimals with {usual!r} and no grouping"
                    doubtful = self.fault(row, name, cause)
        assert doubtful is not None
        raise doubtful


def lists_files(path: PathLike, suffixes: Iterable[str], forms: Sequence[tuple[str, ...]]) -> bool:
    """Whether a table names files with these suffixes and has none of the `forms`, as a manifest or results do."""
    try:
        with open(path, "rb", buffering=0) as file:
            start = file.read(_FIRST_BYTES).replace(b"\0", b"").decode("ascii", "ignore").lower()  # in any encoding
    except OSError:
        return False
    if not any(suffix in start for suffix in suffixes):
        return False
    try:
        _layout(start, forms)
    except (InputError, csv.Error):
        return True
    return False


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    return csv.reader(map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True)


def _holds_data(row: list[str]) -> bool:
    """False for an empty row and for a comment."""
    text = "".join(row).strip()
    return bool(text) and not (text[0] == "#" and (text[1:2] == " " or text == row[0].strip()))


def _layout(text: str, forms: Sequence[tuple[str, ...]]) -> tuple[str, int, list[str], tuple[str, ...]]:
    """The delimiter, how many rows precede the data, the names of the columns, and their form."""
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter)
        for number, row in enumerate(islice(rows, _HEADER_WITHIN), 1):
            header = [_UNIT.sub("", cell.translate(_FULL_WIDTH)).strip().strip("#'\" ").lower() for cell in row]
            if delimiter == " " and header[:1] == [""]:  # numpy's `# x y`
                del header[0]
            for form in forms:
                # One word makes a header only where it is not part of a title.
                if all(name in header for name in form) and (len(form) > 1 or delimiter != " "):
                    return delimiter, number, header, form
    if ("x", "y") in forms:
        for delimiter in ";\t,| ":  # `1,5;2` has two columns by commas too
            first = next(filter(_holds_data, _rows(text, delimiter)), [])
            cells = [cell for cell in first if cell.strip()]
            if len(cells) == 2 and not any(math.isnan(_number(c, ".")) and math.isnan(_number(c, ",")) for c in cells):
                return delimiter, 0, ["x", "y"], ("x", "y")
    wanted = " or ".join(",".join(form) for form in forms)
    start = next(iter(text.strip()[:60].splitlines()), "")
    raise InputError(f"no header names the columns {wanted}; the table starts with {start!r}")


def _number(cell: str, mark: str) -> float:
    """NaN where the cell holds no number with this decimal mark."""
    try:
        return float(cell if mark == "." else cell.replace(".", "?").replace(",", "."))
    except ValueError:
        plain = cell.translate(_TYPOGRAPHY).strip()
        if grouped := _GROUPED[mark].fullmatch(plain):
            plain = plain.replace(grouped[1][0], "")
        return math.nan if plain == cell else _number(plain, mark)

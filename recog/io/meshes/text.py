"""Lines and numbers of mesh files. Text is matched as bytes, so names and comments may be in any encoding."""

import codecs
import re

import numpy as np

from recog.arrays import Array
from recog.errors import InputError

THREE_VALUES = rb"[ \t]+(\S+[ \t]+\S+[ \t]+\S+|.*)"  # or the rest of a faulty line, to be refused
_ROW = re.compile(rb"\S.{0,65535}\S*")  # whole numbers, few enough to parse in little memory


def lines_of(data: bytes) -> bytes:
    """With a line feed before every line, and no other line end."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("is UTF-16 text; save it with the encoding UTF-8")
    return b"\n" + data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def numbers(text: bytes, dtype: type = float) -> Array:
    """All numbers of a text that holds nothing else."""
    rows = _ROW.findall(text.translate(bytes.maketrans(b"\r\n", b"  ")))
    try:  # np.fromstring before numpy 2.3 stops silently at what is no number
        parsed: list[Array] = [np.loadtxt([row], dtype, comments=None, ndmin=1, encoding="latin-1") for row in rows]
        return np.concatenate([np.empty(0, dtype), *parsed])
    except ValueError:
        culprit = re.search(rb"(?<!\S)(?![-+]?\d*\.?\d*(?:[eE][-+]?\d+)?(?!\S))\S+", text)
        word = culprit[0][:40].decode(errors="replace") if culprit else "a fraction"
        raise ValueError(f"{word!r} stands where a {'whole ' * (dtype is int)}number should") from None


def vertices_of(lines: list[bytes]) -> Array:
    values = numbers(b" ".join(lines))
    if len(values) != 3 * len(lines):
        raise ValueError("a vertex has fewer than three coordinates")
    return values.reshape(-1, 3)

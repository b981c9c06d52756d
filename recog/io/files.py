"""What all readers share: listing folders, reading bytes and naming the file in an error."""

import gzip
import io
import math
import os
import unicodedata
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from types import TracebackType
from typing import Any, TypeAlias, TypeVar

import orjson

from recog.errors import InputError
from recog.io import limits

PathLike: TypeAlias = str | os.PathLike[str]
Read = TypeVar("Read")

# What Python and numpy raise when parsed data lacks the shape that its format promises.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError)
# The first that fits is taken: by likeness to a language, a table's few accents are often guessed wrongly.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Blame:
    """A context whose input errors start with `name`. With a `form`, malformed data is an input error too."""

    def __init__(self, name: PathLike = "", form: str | None = None) -> None:
        self.name, self.form = name, form

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None:
            return
        if isinstance(error, InputError):
            cause = str(error)
        elif isinstance(error, OSError):
            cause = cause_of(error)
        elif isinstance(error, MemoryError):
            cause = "too large for the memory that is free"
        elif isinstance(error, UnicodeDecodeError):
            cause = "not UTF-8 text; save it with the encoding UTF-8"
        elif self.form and isinstance(error, MALFORMED):
            cause = f"not valid {self.form}: " + (f"{error} is missing" if isinstance(error, KeyError) else str(error))
        else:
            return
        raise InputError(" ".join((f"{self.name}: {cause}" if self.name else cause).splitlines())) from None


def cause_of(error: OSError) -> str:
    """Making a folder where a file lies is the only way in which recog meets "file exists"."""
    if isinstance(error, FileExistsError):
        return "is a file, where a folder is needed"
    return error.strerror.lower() if error.strerror else str(error)


def path_list(paths: Iterable[PathLike] | PathLike) -> Iterator[str]:
    """One path or many, as text."""
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        yield os.fspath(path)


def suffix_of(path: PathLike) -> str:
    return os.path.splitext(path)[1].lower()


def listed(folder: PathLike, suffixes: Collection[str]) -> list[str]:
    """Sorted names of a folder's files with one of the suffixes, without hidden files and office lock files."""
    with os.scandir(folder) as found:
        wanted = (file for file in found if suffix_of(file.name) in suffixes and not file.is_dir())
        return sorted(file.name for file in wanted if not file.name.startswith((".", "~$")))


def beside(file: PathLike, written: str) -> str:
    """The path that a file means by a path written in it, with either kind of slash and of accent."""
    folder, written = os.path.dirname(file), written.replace("\\", "/")
    spellings = () if written.isascii() else (written, composed(written), unicodedata.normalize("NFD", written))
    return next(
        filter(os.path.exists, (os.path.join(folder, each) for each in spellings)), os.path.join(folder, written)
    )


def read_bytes(path: PathLike, limit: limits.Limit = limits.FILE_BYTES) -> bytes:
    if "\0" in os.fspath(path):
        raise InputError("a path cannot hold a zero byte")
    with open(path, "rb", buffering=0) as file:
        limit.check(os.fstat(file.fileno()).st_size)
        data = file.read()
    if not data:
        raise InputError("the file is empty")
    return data


def read_text(path: PathLike, limit: limits.Limit = limits.TEXT_BYTES) -> str:
    """Text in one of the encodings that Excel and Notepad save."""
    from charset_normalizer import from_bytes

    data = read_bytes(path, limit)
    if not (readings := from_bytes(data, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)):
        raise InputError("not text in UTF-8, UTF-16 or Windows-1252; save it with the encoding UTF-8")
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))


def read_json(path: PathLike) -> Any:
    """A JSON file, gzipped if its name says so."""
    data = read_bytes(path)
    with Blame(form="JSON"):
        if suffix_of(path) == ".gz":
            try:
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES.most + 1)
            except (EOFError, zlib.error) as error:
                raise ValueError(error) from None
            limits.FILE_BYTES.check(len(data))
        return orjson.loads(data.decode("utf-8-sig"))


def read_once(read: Callable[[str], Read]) -> Callable[[str], Read]:
    """Keeps what a reader made of its last file, or its InputError, until that file changes. A batch asks often."""

    @lru_cache(maxsize=1)
    def kept(path: str, *_version: int) -> Read | InputError:
        try:
            return read(path)
        except InputError as error:
            return error

    def current(path: str) -> Read:
        status = os.stat(path)
        if isinstance(outcome := kept(os.path.abspath(path), status.st_mtime_ns, status.st_size), InputError):
            raise InputError(str(outcome))
        return outcome

    return current


def stem_of(path: PathLike) -> str:
    return composed(os.path.splitext(os.path.basename(path))[0])


def composed(name: str) -> str:
    """One spelling for accents, which macOS writes in file names as letters of their own."""
    return unicodedata.normalize("NFC", name)


def printable(text: str) -> str:
    """With escapes for the bytes of a file name that are not UTF-8, which no output could hold."""
    return text.encode(errors="backslashreplace").decode()

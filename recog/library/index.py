"""Nearest model groups, from a faiss index that is searched where it lies in the library."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from typing import Any, cast

import faiss
import numpy as np

from recog.arrays import Array
from recog.library.columns import StoredColumn
from recog.protocols import Hits, Query

_SPARE_COARSE_CELLS = 2  # a near cell may belong to a coarse cell whose centre is not among the nearest
_MODELS_ALWAYS_EXACT = 4  # more models than this are searched exactly only where that is the quicker way
_MOST_PAIRS_EXACT = 4_000_000  # of a query's code and a stored one: about 10 ms
_MOST_CODES_REINDEXED = 500_000  # about half a second, once
_WORTH_REINDEXING = 16  # codes of all models for each one wanted: with fewer, passing over the others costs little
_WIDENING = 4  # times the cells, at each further try for a code that is short of neighbours
_SELECTIONS_KEPT = 8  # since the next scene often asks for the same models


class Index:
    """`serialised` and `centre` come from `build_index`; `codes` are what it was given. Threads may share one."""

    def __init__(self, serialised: Array, centre: Array, codes: StoredColumn) -> None:
        self._whole, self._column = _FaissIndex(serialised, centre), codes
        self._starts = np.append(codes.starts[:-1], 0)  # the last is for the model -1
        self._selection = lru_cache(_SELECTIONS_KEPT)(lambda key: _Selection(codes, np.frombuffer(key, int), centre))

    def search(self, query: Query, models: Array | None) -> Hits:
        """The nearest groups, of `models` (sorted numbers) alone where those are given."""
        neighbours, probes, centre = int(query.neighbours), int(query.probes), self._whole.centre
        if query.codes.shape[1:] != centre.shape or neighbours < 1 or probes < 1:
            wanted = f"codes (n, {len(centre)}) and at least one neighbour and probe"
            raise ValueError(f"index {query.index!r} needs {wanted}, not {query.codes.shape}, {neighbours}, {probes}")
        callers_threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # it holds only for the calling thread
        try:
            if models is None:
                distance, row = self._whole.search(query.codes, neighbours, probes)
            else:
                among = self._selection(models.astype(int).tobytes())
                distance, row = self._search_among(among, query.codes, neighbours, probes)
        finally:
            faiss.omp_set_num_threads(callers_threads)
        model = self._column.starts.searchsorted(row, "right") - 1
        return Hits(model, row - self._starts[model], distance)

    def _search_among(self, among: "_Selection", codes: Array, neighbours: int, probes: int) -> tuple[Array, Array]:
        """The way depends on the query alone, never on what is cached, so that earlier scenes change no result."""
        whole, is_small = self._whole, len(codes) * among.count <= _MOST_PAIRS_EXACT
        diluted = math.ceil(probes * whole.size / max(among.count, 1))  # cells that hold as many of their codes
        exact_suits = len(among.models) <= _MODELS_ALWAYS_EXACT or among.count * whole.cells <= diluted * whole.size
        if not whole.cells or (is_small and exact_suits):
            distance, found = faiss.knn(_centred(codes, whole.centre), among.centred_codes, neighbours)
            return distance, among.rows[found]
        if not is_small and among.count <= min(_MOST_CODES_REINDEXED, whole.size // _WORTH_REINDEXING):
            distance, found = among.own_index.search(codes, neighbours, probes)
            return distance, among.rows[found]
        distance, row = whole.search(codes, neighbours, diluted, among.selector)
        while diluted < whole.cells and (short := (row >= 0).sum(1) < min(neighbours, among.count)).any():
            diluted *= _WIDENING
            distance[short], row[short] = whole.search(codes[short], neighbours, diluted, among.selector)
        return distance, row


class _FaissIndex:
    """What `build_index` gave, opened without a copy. It holds `size` codes in `cells` cells, or is flat with none."""

    def __init__(self, serialised: Array, centre: Array) -> None:
        self._serialised, self.centre = serialised, centre  # faiss points into the first
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(serialised), serialised.size)  # type: ignore[attr-defined]
        self._index = cast(Any, faiss.read_index(reader))
        self.size: int = self._index.ntotal
        self.cells: int = getattr(self._index, "nlist", 0)
        self._coarse_cells: int = self.cells and getattr(faiss.downcast_index(self._index.quantizer), "nlist", 0)
        self._unselective = lru_cache(self._parameters)

    def search(self, codes: Array, neighbours: int, probes: int, selector: Any = None) -> tuple[Array, Array]:
        """Squared distances and rows (n, neighbours); -1 for a missing neighbour."""
        parameters = self._unselective(probes) if selector is None else self._parameters(probes, selector)
        distance, row = self._index.search(_centred(codes, self.centre), neighbours, params=parameters)
        return distance, row

    def _parameters(self, probes: int, selector: Any = None) -> Any:
        if not self.cells:
            return None
        settings: dict[str, Any] = {"nprobe": min(probes, self.cells), "sel": selector}
        if self._coarse_cells:
            # Near cells crowd into few coarse cells; the last term reaches them all as probes reach all cells.
            visited = _SPARE_COARSE_CELLS + math.isqrt(probes) + math.ceil(2 * probes * self._coarse_cells / self.cells)
            nested: dict[str, Any] = {"nprobe": min(visited, self._coarse_cells)}
            settings["quantizer_params"] = faiss.SearchParametersIVF(**nested)
        return faiss.SearchParametersIVF(**settings)


class _Selection:
    """Some models' `count` codes, in the form that each way of searching them needs. Each is made on first use."""

    def __init__(self, column: StoredColumn, models: Array, centre: Array) -> None:
        self._column, self.models, self._centre = column, models, centre
        self.count = int(np.diff(column.starts)[models].sum())

    @cached_property
    def rows(self) -> Array:
        """Their rows among all codes, followed by -1 for a missing neighbour."""
        starts = self._column.starts
        return np.concatenate([*(np.arange(starts[model], starts[model + 1]) for model in self.models), [-1]])

    @cached_property
    def centred_codes(self) -> Array:
        return _centred(self._codes(), self._centre)

    @cached_property
    def own_index(self) -> _FaissIndex:
        """The index that a library of these models alone would have."""
        from recog.library.indexing import build_index

        with ThreadPoolExecutor(1) as pool:
            return _FaissIndex(*build_index([self._codes()], pool))

    @cached_property
    def selector(self) -> Any:
        counts = np.diff(self._column.starts)
        bitmap = np.packbits(np.repeat(np.isin(np.arange(len(counts)), self.models), counts), bitorder="little")
        return faiss.IDSelectorBitmap(bitmap)  # type: ignore[call-arg, arg-type]

    def _codes(self) -> Array:
        return self._column.read(self.models).take(self.rows[:-1], 0)


def _centred(codes: Array, centre: Array) -> Array:
    return np.subtract(codes, centre, dtype=np.float32)

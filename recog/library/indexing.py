"""Builds faiss indexes, of a type that follows from the codes. The same codes always give the same bytes."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from recog.arrays import Array

_CELL_SIZE = 128  # codes a cell, whatever the library's size, so that a probe always costs about the same
_MOST_CODES_FLAT = 4096  # up to here, comparing with every code is as quick as choosing cells
_MOST_CELLS_FLAT = 512  # and likewise for cells, beyond which the coarse quantiser has two levels
_COARSE_CELLS_TRIED = 3  # for the nearest cell of each code
_TRAINING = {"niter": 6, "max_points_per_centroid": 24, "min_points_per_centroid": 1, "seed": 1}
_BLOCK = 1 << 16  # codes converted to floats at a time
_FEWEST_DIMENSIONS_IN_BYTES = 16  # shorter codes are small beside their 8-byte ids
_BYTE_ERROR = 0.05  # the rounding error allowed, as a share of a code's usual distance from its cell's centre


def build_index(codes: Sequence[Array], pool: Executor) -> tuple[Array, Array]:
    """The serialised index of these models' codes, and the centre subtracted from them to keep precision."""
    faiss.omp_set_num_threads(1)  # here and below: it holds only for the calling thread
    rows = np.concatenate(codes)
    centre = rows.mean(0, dtype=float).astype(np.float32)
    centred = _Centred(rows, centre)
    if len(rows) <= _MOST_CODES_FLAT:
        flat = faiss.IndexFlatL2(len(centre))
        flat.add(centred[:])
        return faiss.serialize_index(flat), centre
    coarse, centroids, cell, spread = _cells(centred, pool)
    index = _inverted_file(centred, _quantiser(coarse, centroids), spread)
    for block in centred.blocks():
        add_preassigned(index, centred[block], cell[block])
    return faiss.serialize_index(index), centre


class _Centred:
    """Codes in their own compact type, handed out as centred floats."""

    def __init__(self, rows: Array, centre: Array) -> None:
        self.rows, self.centre = rows, centre

    def __getitem__(self, which: slice | Array) -> Array:
        return np.subtract(self.rows[which], self.centre, dtype=np.float32)

    def blocks(self) -> list[slice]:
        return [slice(start, start + _BLOCK) for start in range(0, len(self.rows), _BLOCK)]


def _cells(codes: _Centred, pool: Executor) -> tuple[Array, list[Array], Array, float]:
    """k-means in two levels, which costs the square root of one level.

    Returns the coarse cells' centres, the cells' centres in each of those, each code's cell, and the median squared
    distance from a code to its cell's centre.
    """
    total = len(codes.rows)
    count = 1 if total // _CELL_SIZE <= _MOST_CELLS_FLAT else math.isqrt(total // _CELL_SIZE)
    sample = np.random.default_rng(0).choice(total, min(total, _CELL_SIZE * count), replace=False)
    coarse = _means(codes[sample], count)
    tried = min(_COARSE_CELLS_TRIED, count)
    near = np.concatenate(list(pool.map(lambda b: _nearest(codes[b], coarse, tried)[1], codes.blocks())))
    order = np.argsort(near.ravel().astype(np.uint16), kind="stable")
    visits = np.split(order, np.cumsum(np.bincount(near.ravel(), minlength=count))[:-1])

    def divide(visit: Array) -> tuple[Array, Array, Array]:
        visitors = codes[visit // tried]
        residents = visitors[visit % tried == 0]
        if not len(residents):
            return residents, np.full(len(visit), np.inf), np.zeros(len(visit), int)
        centres = _means(residents, max(1, round(len(residents) / _CELL_SIZE)))
        distance, cell = _nearest(visitors, centres, 1)
        return centres, distance[:, 0], cell[:, 0]

    centroids: list[Array] = []
    distances, cells, first = np.empty(near.shape, np.float32), near, 0
    for visit, (centres, distance, cell) in zip(visits, pool.map(divide, visits), strict=True):
        distances.ravel()[visit], cells.ravel()[visit] = distance, cell + first
        centroids.append(centres)
        first += len(centres)
    best = np.arange(total), distances.argmin(1)
    return coarse, centroids, cells[best], float(np.median(distances[best]))


def _means(rows: Array, count: int) -> Array:
    faiss.omp_set_num_threads(1)
    means = faiss.Kmeans(rows.shape[1], count, **_TRAINING)
    means.train(rows)
    return np.asarray(means.centroids)


def _nearest(rows: Array, centres: Array, count: int) -> tuple[Array, Array]:
    faiss.omp_set_num_threads(1)
    return faiss.knn(rows, centres, count)


def _quantiser(coarse: Array, centroids: Sequence[Array]) -> faiss.Index:
    """The coarse quantiser, which finds a query's cells: itself an inverted file, if there are several coarse cells."""
    dimensions = coarse.shape[1]
    flat = faiss.IndexFlatL2(dimensions)
    flat.add(coarse if len(coarse) > 1 else centroids[0])
    if len(coarse) == 1:
        return flat
    inverted = faiss.IndexIVFFlat(flat, dimensions, len(coarse))
    add_preassigned(inverted, np.concatenate(centroids), np.repeat(np.arange(len(coarse)), list(map(len, centroids))))
    return inverted


def _inverted_file(codes: _Centred, quantiser: faiss.Index, spread: float) -> faiss.IndexIVF:
    """An empty index with a byte a dimension, where that loses nothing or next to nothing; otherwise with floats."""
    low, high = codes.rows.min(0) - codes.centre, codes.rows.max(0) - codes.centre
    dimensions, cells = len(low), quantiser.ntotal
    error = float(np.square((high - low) / 255).sum()) / 12  # the variance of rounding to equal steps
    if codes.rows.itemsize == 1:
        low, high = low - 0.5, low + 254.5  # steps of one, centred on the whole numbers
    elif dimensions < _FEWEST_DIMENSIONS_IN_BYTES or error > _BYTE_ERROR**2 * spread:
        return faiss.IndexIVFFlat(quantiser, dimensions, cells)
    index = faiss.IndexIVFScalarQuantizer(
        quantiser, dimensions, cells, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_L2, False
    )
    index.train(np.array([low, high], np.float32))  # the quantiser is ready, so this sets only the range
    return index

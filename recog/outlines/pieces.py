"""The separate pieces of a region, and which of them might be one object."""

from functools import cached_property

import cv2
import numpy as np

from recog.arrays import Array
from recog.outlines.tracing import loop_moments, trace
from recog.pictures import check_regions
from recog.scene import Region

LEAST_AREA = 40  # pixels: less has no shape to speak of
_SPECK_AREA, _MANY_SPECKS = 12, 500  # past so many specks, only what is large beside the region counts
_LARGE = 1e-3  # of the region's box
_NEAR = 0.35  # of a piece's diagonal: another within this may be the same object
_SMALL_HOLE, _SMALL_PIECE = 0.01, 0.05  # of the largest piece: what may be a segmenter's flaw


class Pieces:
    """A region's loops, in the picture's pixels. Pieces and holes go by their loops' numbers."""

    def __init__(self, region: Region) -> None:
        self._points, self._starts = trace(region.mask)
        places = self._points.view(complex)  # numpy is slow to add a pair to each row
        places += complex(region.x, region.y)
        table = loop_moments(self._points, self._starts)
        self.areas, self._boxes = table[:, 0], table[:, 4:]
        self._loops = np.arange(len(table))
        if len(table) > _MANY_SPECKS and np.count_nonzero(abs(self.areas) < _SPECK_AREA) > _MANY_SPECKS:
            self._loops = np.flatnonzero(abs(self.areas) > _LARGE * region.mask.size)
        self.by_size: list[int] = self._loops.tolist()
        if len(table) > 1:
            outer = self._loops[self.areas[self._loops] > 0]
            check_regions(int((self.areas[outer] >= LEAST_AREA).sum()))
            self.by_size = outer[np.argsort(-self.areas[outer], kind="stable")].tolist()

    def loop(self, number: int) -> Array:
        return self._points[self._starts[number] : self._starts[number + 1]]

    def near(self, piece: int, among: list[int]) -> list[int]:
        """The pieces close to one."""
        box, others = self._boxes[piece], self._boxes[among]
        gaps = np.maximum(others[:, :2] - box[2:], box[:2] - others[:, 2:]).max(1)
        return [among[k] for k in np.flatnonzero(gaps < _NEAR * np.hypot(*(box[2:] - box[:2])))]

    def with_holes(self, pieces: list[int]) -> list[int]:
        if len(pieces) == len(self.by_size):
            return self._loops.tolist()
        return list(self._loops[np.isin(self._owners[self._loops], pieces)].tolist())

    def without_flaws(self, loops: list[int], rough: bool) -> list[int]:
        """Leaves out small pieces and pinholes and, of a rough mask, small holes too."""
        areas = self.areas[loops]
        least_hole = _SMALL_HOLE * areas.max() if rough else min(_SPECK_AREA, _SMALL_HOLE * areas.max())
        kept = np.array(loops)[(areas > _SMALL_PIECE * areas.max()) | (areas < -least_hole)]
        return list(kept[np.isin(self._owners[kept], kept)].tolist())

    def joined(self, loops: list[int]) -> tuple[Array, Array]:
        """Points and starts, as `trace` gives them."""
        if len(loops) == len(self.areas):
            return self._points, self._starts
        points = [self.loop(number) for number in loops]
        return np.concatenate(points), np.cumsum([0, *map(len, points)])

    @cached_property
    def _owners(self) -> Array:
        """For each loop, the piece that it bounds."""
        owners, outer = np.arange(len(self.areas)), np.array(self.by_size)
        for hole in self._loops[self.areas[self._loops] < 0]:
            owners[hole] = self._owner(hole, outer)
        return owners

    def _owner(self, hole: int, outer: Array) -> int:
        """The smallest piece around a hole."""
        box, boxes = self._boxes[hole], self._boxes[outer]
        around = outer[((boxes[:, :2] < box[:2]) & (boxes[:, 2:] > box[2:])).all(1)]
        around = around[self.areas[around].argsort()]
        point = self.loop(hole)[0].tolist()
        for piece in around[:-1]:
            if cv2.pointPolygonTest(self.loop(piece).astype(np.float32), point, False) > 0:
                return int(piece)
        return int(around[-1]) if len(around) else -1

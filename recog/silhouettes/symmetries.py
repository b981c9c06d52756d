"""What a search needs to know of a model's symmetries. It is derived on first use, and kept while the model is."""

from functools import cached_property
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from recog.arrays import Array
from recog.describe.layout import is_mesh
from recog.geometry.rows import DILATION, ORIGIN_X, SCALE
from recog.jit import kernel, subkernel
from recog.models import Model

_CELLS = 64  # along each side of the grid, so that a row of cells is one word of bits
_CELLS_PER_RADIUS = 30  # with its neighbours, a cell reaches 2 to 3 % of the diameter: more than a fitted pose is off
_SPINS = 24  # 15 degrees apart, which includes the turns of a square, a hexagon and an octagon
_ROUND = 0.004  # of the mean: the most that the silhouette's size varies around an axis of three or more sides

_ODD_TURNS = 0.13, 0.4, 2.4  # radians: no polygon or gear is left as it was by all of these
_SAME_COLOUR = 32  # levels of a byte


class Symmetries:
    """Of one model, in the unit ball."""

    def __init__(self, model: Model) -> None:
        self._arrays, self._is_mesh = model.arrays, is_mesh(model)

    def is_symmetry(self, turn: Array) -> bool:
        """Whether a rotation (3, 3) about its centroid lays the surface on itself."""
        arrays = self._arrays
        return _stays_on(self._surface, arrays["vertices"], arrays["faces"], turn, arrays["axes"][0, 3])

    @cached_property
    def axes(self) -> Array:
        """Three axes about which the outlines are likeliest to be symmetric, and the middle of the box along them.

        The surface's own axes and centroid serve less well, since what lies inside a part moves them.
        """
        gaps, axes = self._size_axes
        axes = axes if min(gaps) > _ROUND else self._arrays["axes"][0, :3]
        along = axes @ self._arrays["vertices"].T
        return np.vstack([axes, (along.min(1) + along.max(1)) / 2 @ axes])

    @cached_property
    def spins(self) -> Array:
        """Rotations (n, 3, 3) that may leave every outline much the same and yet move the surface.

        A cup that is round outside and has a rib inside has many, and a plain cylinder none. They lie about the axis,
        if there is one, around which the silhouettes' size is the same to second order.
        """
        gaps, turns = self._size_axes[0], []
        if min(gaps) < _ROUND < max(gaps):
            for angle in np.arange(1, _SPINS) * 2 * np.pi / _SPINS:
                if self.is_symmetry(turn := _turn(self._spin_axis, angle)):
                    break
                turns.append(turn)
        return np.reshape(turns, (-1, 3, 3))

    @cached_property
    def round_axes(self) -> Array:
        """The axes (n, 3) through the centroid about which every turn is a symmetry: none, one, or three for a ball."""
        gaps, axes = self._size_axes[0], self._arrays["axes"][0, :3]
        if not self._is_mesh or min(gaps) > _ROUND:
            return axes[:0]
        return np.asarray(axes[[all(self.is_symmetry(_turn(axis, turn)) for turn in _ODD_TURNS) for axis in axes]])

    @cached_property
    def is_patterned(self) -> bool:
        """Whether it has colours that differ."""
        return "colours" in self._arrays and bool(np.ptp(self._arrays["colours"], axis=0).max() > _SAME_COLOUR)

    def spun(self, pose: Array) -> Array:
        """A row of `geometry.rows`, and then that row after each of the spins."""
        poses, rotation = np.tile(pose, (len(self.spins) + 1, 1)), pose[:9].reshape(3, 3)
        poses[1:, :9] = (turned := rotation @ self.spins).reshape(-1, 9)
        poses[1:, ORIGIN_X:DILATION] += pose[SCALE] * (rotation - turned)[:, :2] @ self.axes[3]
        return poses

    def upends(self, first: Array, second: Array) -> bool:
        """Whether two rows point the axis of the spins opposite ways."""
        return bool((first[:9].reshape(3, 3) @ self._spin_axis) @ (second[:9].reshape(3, 3) @ self._spin_axis) < 0)

    @property
    def _spin_axis(self) -> Array:
        (below, above), axes = self._size_axes
        return np.asarray(axes[2 if below < above else 0])

    @cached_property
    def _size_axes(self) -> tuple[list[float], Array]:
        """The gaps between the eigenvalues of `_size_tensor`, and its eigenvectors as rows."""
        arrays = self._arrays
        if not self._is_mesh:  # its views cover only some directions
            return [0.0, 0.0], np.eye(3)
        sizes, axes = np.linalg.eigh(_size_tensor(arrays["rotations"], arrays["frames"], arrays["nearness"]))
        return np.diff(sizes).tolist(), axes.T

    @cached_property
    def _surface(self) -> Array:
        return _occupied(self._arrays["vertices"], self._arrays["faces"])


_known: WeakKeyDictionary[Model, Symmetries] = WeakKeyDictionary()


def symmetries_of(model: Model) -> Symmetries:
    return _known.get(model) or _known.setdefault(model, Symmetries(model))


def _turn(axis: Array, angle: float) -> Array:
    return np.asarray(cv2.Rodrigues(axis * angle)[0])


@kernel
def _size_tensor(rotations: Array, frames: Array, nearness: Array) -> Array:
    """The covariance (3, 3) of the distant views' relative radius of gyration with the products of their directions."""
    tensor, total, count = np.zeros((3, 3)), 0.0, 0
    while count < len(nearness) and not nearness[count]:
        total, count = total + frames[count, 2], count + 1
    for k in range(count):
        excess = frames[k, 2] / total - 1 / count
        for i in range(3):
            for j in range(3):
                tensor[i, j] += 7.5 * excess * rotations[k, 2, i] * rotations[k, 2, j]  # so, a least-squares fit
    return tensor


@kernel
def _occupied(vertices: Array, faces: Array) -> Array:
    """Bits (x, y; z) of the cells that the surface passes through, and of their neighbours."""
    grid, one = np.zeros((_CELLS, _CELLS), np.uint64), np.uint64(1)
    for face in faces:
        a, b, c = face[0], face[1], face[2]
        for _ in range(2):  # until b to c is the shortest side
            if _apart(vertices, b, c) > min(_apart(vertices, a, b), _apart(vertices, a, c)):
                a, b, c = b, c, a
        rows = int(max(_apart(vertices, a, b), _apart(vertices, a, c)) * _CELLS_PER_RADIUS) + 1
        width = _apart(vertices, b, c) * _CELLS_PER_RADIUS
        for row in range(rows + 1):
            columns = int(width * row / rows) + 1
            for column in range(columns):
                v = row / rows * (column + 0.5) / columns
                u = row / rows - v
                x = _cell((1 - u - v) * vertices[a, 0] + u * vertices[b, 0] + v * vertices[c, 0])
                y = _cell((1 - u - v) * vertices[a, 1] + u * vertices[b, 1] + v * vertices[c, 1])
                z = _cell((1 - u - v) * vertices[a, 2] + u * vertices[b, 2] + v * vertices[c, 2])
                grid[x, y] |= one << np.uint64(z)
    grown = np.zeros((_CELLS, _CELLS), np.uint64)
    for x in range(1, _CELLS - 1):
        for y in range(1, _CELLS - 1):
            for k in range(9):
                grown[x + k // 3 - 1, y + k % 3 - 1] |= grid[x, y] | grid[x, y] << one | grid[x, y] >> one
    return grown


@kernel
def _stays_on(surface: Array, vertices: Array, faces: Array, turn: Array, centre: Array) -> bool:
    """Whether the middle of every face, and a corner of it, lands on occupied cells."""
    point, cells = np.empty(3), np.empty(3, np.int64)
    for k in range(2 * len(faces)):
        a, b, c = faces[k // 2, 0], faces[k // 2, k % 2], faces[k // 2, 2 * (k % 2)]
        for j in range(3):
            point[j] = (vertices[a, j] + vertices[b, j] + vertices[c, j]) / 3 - centre[j]
        for j in range(3):
            cells[j] = _cell(turn[j, 0] * point[0] + turn[j, 1] * point[1] + turn[j, 2] * point[2] + centre[j])
        if not surface[cells[0], cells[1]] >> np.uint64(cells[2]) & np.uint64(1):
            return False
    return True


@subkernel
def _cell(coordinate: float) -> int:
    return min(max(int(coordinate * _CELLS_PER_RADIUS + _CELLS / 2), 0), _CELLS - 1)


@subkernel
def _apart(vertices: Array, a: int, b: int) -> float:
    x, y, z = vertices[a, 0] - vertices[b, 0], vertices[a, 1] - vertices[b, 1], vertices[a, 2] - vertices[b, 2]
    return float(np.sqrt(x * x + y * y + z * z))

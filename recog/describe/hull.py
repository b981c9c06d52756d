"""The visual hull: the largest solid that casts the given silhouettes."""

from collections.abc import Sequence

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.describe.registration import Registration

_CELLS = 96  # along each side of the grid
_FIELD = 256  # pixels along each side of a view's distance field
_VIEWS_A_FLAW = 30  # for so many views, one may be wrong about a point without carving it away
_MOST_FLAWS = 4
_ROOM, _BALL = 1.1, 0.98  # the grid reaches so far beyond the silhouettes, and the solid stays inside its walls
_GRAZE = 1.0  # in pixels of a field: points of a ray this near its deepest count as touching too


@attrs.frozen(eq=False)
class Hull:
    """How deep inside the solid each point of a cubic grid lies, out to `reach` in the registration's units."""

    depths: Array
    reach: float

    def surface(self) -> tuple[Array, Array]:
        """Vertices and faces."""
        vertices, faces = _surface_net(self.depths)
        return vertices * (2 * self.reach / (_CELLS - 1)) - self.reach, faces

    def grazing_depths(self, points: Array, rotation: Array) -> Array:
        """For outline points (n, 2) of a view, where along their rays they come nearest to the solid."""
        from scipy.ndimage import map_coordinates

        steps = np.linspace(-self.reach, self.reach, _CELLS)
        rays = (points @ rotation[:2])[:, None] + steps[:, None] * rotation[2]
        cells = np.moveaxis(rays + self.reach, -1, 0) * ((_CELLS - 1) / (2 * self.reach))
        depths = map_coordinates(self.depths, cells, order=1, mode="nearest")
        weights = np.exp((depths - depths.max(1, keepdims=True)) / _GRAZE)
        return np.asarray(weights @ steps / weights.sum(1))


def visual_hull(masks: Sequence[Array], rotations: Array, registration: Registration) -> Hull:
    places = list(zip(masks, registration.scales, registration.offsets, strict=True))
    reach = _ROOM * max(np.linalg.norm(np.argwhere(m)[:, ::-1] * s + o, axis=1).max() for m, s, o in places)
    axis = np.linspace(-reach, reach, _CELLS, dtype=np.float32)
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1).reshape(_CELLS**2, _CELLS, 3)
    zoom = (_FIELD - 1) / (2 * reach)
    # The few lowest depths, inside any silhouette, of each grid point. The ball closes what the views leave open.
    flaws = min(len(masks) // _VIEWS_A_FLAW, _MOST_FLAWS)
    lowest = [(_BALL * reach - np.linalg.norm(grid, axis=2)) * np.float32(zoom) for _ in range(flaws + 1)]
    for (mask, scale, offset), rotation in zip(places, rotations, strict=True):
        field = _depth_field(mask, scale * zoom, (offset + reach) * zoom)
        seen = cv2.transform(grid, np.c_[rotation[:2], [reach, reach]] * zoom)
        depth = cv2.remap(field, seen, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for rank, kept in enumerate(lowest):
            lowest[rank], depth = np.minimum(kept, depth), np.maximum(kept, depth)
    return Hull(lowest[-1].reshape(_CELLS, _CELLS, _CELLS), reach)


def _depth_field(mask: Array, scale: float, offset: Array) -> Array:
    """How far inside the scaled and moved mask each pixel of the field lies; negative outside."""
    warp = np.c_[scale * np.eye(2), offset]
    inside = (cv2.warpAffine(mask.astype(np.uint8) * 255, warp, (_FIELD, _FIELD)) > 127).view(np.uint8)
    depth, height = (cv2.distanceTransform(side, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for side in (inside, 1 - inside))
    return cv2.GaussianBlur(np.where(inside, depth - 0.5, 0.5 - height), (0, 0), 0.8)


def _surface_net(values: Array) -> tuple[Array, Array]:
    """The zero level of a grid that is negative at its walls: a quad across each edge that changes sign, with a vertex
    in each of the four cells around it, at the mean of that cell's crossings.
    """
    cells, crossings = [], []
    for axis in range(3):
        along, u, v = np.roll(np.eye(3, dtype=int), -axis, 0)
        starts = np.argwhere(np.diff(values > 0, axis=axis))
        before, after = values[tuple(starts.T)], values[tuple((starts + along).T)]
        crossings.append(starts + along * (before / (before - after))[:, None])
        around = starts[:, None] - np.array([0 * u, u, u + v, v])
        cells.append(np.ravel_multi_index(tuple(np.moveaxis(around, -1, 0)), values.shape))
    _, quads, counts = np.unique(np.concatenate(cells), return_inverse=True, return_counts=True)
    quads = quads.reshape(-1, 4)
    sums = np.zeros((len(counts), 3))
    np.add.at(sums, quads, np.concatenate(crossings)[:, None])
    return sums / counts[:, None], np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])

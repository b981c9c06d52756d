"""A z-buffer: which triangle each pixel shows. No face is culled, since real meshes are open and wound both ways."""

import numpy as np

from recog.arrays import Array
from recog.jit import kernel

f32 = np.float32
_TOUCHING = f32(-1e-5)  # a pixel on the edge between two triangles lies in both, whatever the rounding


def z_buffer(points: Array, faces: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """The face (height, width) that each pixel shows, or -1, and its nearness there, or -inf.

    `points` (n, 3) are pixel x, pixel y and nearness: 1 / depth before a camera, or -depth from afar. Either is linear
    across a triangle's picture. `size` is (width, height).
    """
    shown, nearness = np.full(size[::-1], -1, np.int32), np.full(size[::-1], -np.inf, f32)
    rasterise(np.array(points, f32, order="C"), np.ascontiguousarray(faces, np.uint32), shown, nearness)
    return shown, nearness


@kernel
def rasterise(points: Array, faces: Array, shown: Array, nearness: Array) -> None:
    """Draw triangles into the buffers of `z_buffer`."""
    height, width = shown.shape
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, bx, cx, ay, by, cy = points[a, 0], points[b, 0], points[c, 0], points[a, 1], points[b, 1], points[c, 1]
        left, right = max(np.ceil(min(ax, bx, cx)), f32(0)), min(np.floor(max(ax, bx, cx)), f32(width - 1))
        top, bottom = max(np.ceil(min(ay, by, cy)), f32(0)), min(np.floor(max(ay, by, cy)), f32(height - 1))
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if not ((left <= right) & (top <= bottom) & (area != 0)):
            continue
        ux, uy, vx, vy = (cy - ay) / area, (ax - cx) / area, (ay - by) / area, (bx - ax) / area
        base, along_u, along_v = points[a, 2], points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
        for y in range(np.uint32(top), np.uint32(bottom + 1)):
            for x in range(np.uint32(left), np.uint32(right + 1)):
                dx, dy = f32(x) - ax, f32(y) - ay
                u, v = ux * dx + uy * dy, vx * dx + vy * dy
                near = base + u * along_u + v * along_v
                wins = (min(u, v, f32(1) - u - v) >= _TOUCHING) & (near > nearness[y, x])
                shown[y, x] = face if wins else shown[y, x]
                nearness[y, x] = near if wins else nearness[y, x]


@kernel
def interpolate(points: Array, faces: Array, shown: Array, values: Array) -> Array:
    """The vertices' `values` (n, channels) at each pixel of `shown`, blended linearly in the picture; 0 elsewhere."""
    height, width = shown.shape
    picture = np.zeros((height, width, values.shape[1]), f32)
    for y in range(height):
        for x in range(width):
            if shown[y, x] >= 0:
                a, b, c = faces[shown[y, x], 0], faces[shown[y, x], 1], faces[shown[y, x], 2]
                u, v = barycentric(points, a, b, c, x, y)
                for channel in range(values.shape[1]):
                    first, second, third = values[a, channel], values[b, channel], values[c, channel]
                    picture[y, x, channel] = (1 - u - v) * first + u * second + v * third
    return picture


@kernel
def barycentric(points: Array, a: int, b: int, c: int, x: float, y: float) -> tuple[float, float]:
    """The weights of the corners `b` and `c` at a pixel."""
    dx, dy = x - points[a, 0], y - points[a, 1]
    bx, by = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    cx, cy = points[c, 0] - points[a, 0], points[c, 1] - points[a, 1]
    area = bx * cy - cx * by
    return (dx * cy - cx * dy) / area, (bx * dy - dx * by) / area

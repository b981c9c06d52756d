"""Silhouettes of meshes, drawn from their contour edges alone.

Turn every projected triangle the same way and add up their boundaries: an edge between two triangles that lie on
opposite sides of it cancels. The few edges that remain have, as their winding number, the count of triangles over a
point. That holds for open, non-manifold and inconsistently wound meshes, and costs far less than filling each triangle.
"""

import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.camera import Camera
from recog.geometry.mesh import Mesh, edge_adjacency, welded
from recog.geometry.pose import Pose
from recog.jit import kernel, subkernel

# Projected vertices are rounded to this fraction of a pixel. Side tests are then exact, so a sliver's edges agree.
SUBPIXELS = 1024.0


def silhouette(mesh: Mesh, pose: Pose, size: tuple[int, int], camera: Camera | None = None) -> Array:
    """A boolean picture of `size` (width, height): a pixel is set when its centre lies in a triangle."""
    mesh = welded(mesh)
    if pose.translation is not None and (mesh.vertices @ pose.rotation[2] + pose.translation[2]).min() <= 0:
        raise InputError(f"{mesh.name} reaches behind the camera")
    return fill(np.ascontiguousarray(pose.project(mesh.vertices, camera)), edge_adjacency(mesh.faces), *size)


@kernel
def fill(pixels: Array, adjacency: Array, width: int, height: int) -> Array:
    """The silhouette (height, width) of projected vertices (n, 2), which are rounded in place."""
    edges = contour_edges(pixels, adjacency)
    rows = pixels.shape[1] - 1  # the axis 1; as a literal, it would be compiled for separately
    line, _, step, place = crossings(pixels, edges, rows, 1.0, height)
    change = np.zeros((height, width + 1), np.int16)
    for k in range(len(line)):
        change[line[k], int(min(max(np.ceil(place[k]), 0), width))] += step[k]
    mask = np.empty((height, width), np.bool_)
    for y in range(height):
        cover = 0
        for x in range(width):
            cover += change[y, x]
            mask[y, x] = cover != 0
    return mask


@subkernel
def contour_edges(pixels: Array, adjacency: Array) -> Array:
    """Rows (start, end, triangles) of the edges that do not cancel; the triangles lie to the right of start -> end."""
    for k in range(len(pixels)):
        pixels[k, 0] = np.rint(pixels[k, 0] * SUBPIXELS) / SUBPIXELS
        pixels[k, 1] = np.rint(pixels[k, 1] * SUBPIXELS) / SUBPIXELS

    def sides(k: int) -> tuple[float, float]:
        a, b, c, d = adjacency[k, 0], adjacency[k, 1], adjacency[k, 2], adjacency[k, 3]
        x, y = pixels[a, 0], pixels[a, 1]
        dx, dy = pixels[b, 0] - x, pixels[b, 1] - y
        return dx * (pixels[c, 1] - y) - dy * (pixels[c, 0] - x), dx * (pixels[d, 1] - y) - dy * (pixels[d, 0] - x)

    unopposed, found = np.empty(len(adjacency) + 1, np.uint32), np.uint32(0)
    for k in range(len(adjacency)):  # most of the time goes here, so it has no branch and no signed index
        first, second = sides(k)
        unopposed[found] = k
        found = np.uint32(found + (first * second >= 0))
    edges, count = np.empty((found + 1, 3), np.int32), 0
    for k in unopposed[:found]:
        first, second = sides(k)
        side = int(first > 0) - int(first < 0) + int(second > 0) - int(second < 0)
        edges[count, 0], edges[count, 1] = adjacency[k, int(side < 0)], adjacency[k, int(side >= 0)]
        edges[count, 2] = abs(side)
        count += side != 0
    return edges[:count]


@subkernel
def crossings(pixels: Array, edges: Array, axis: int, spacing: float, lines: int) -> tuple[Array, Array, Array, Array]:
    """Where edges cross the lines on which coordinate `axis` is 0, `spacing`, 2 `spacing`...

    Returns each crossing's line, edge, step in the count of covering triangles, and place along the line.
    """
    spans, crossing, total = np.empty((len(edges) + 1, 3), np.int32), 0, 0  # of the edges that cross any line
    for k in range(len(edges)):
        start, end = pixels[np.uint32(edges[k, 0]), axis], pixels[np.uint32(edges[k, 1]), axis]
        first = int(min(max(np.ceil(min(start, end) / spacing), 0), lines))
        last = int(min(max(np.ceil(max(start, end) / spacing), 0), lines))
        spans[crossing, 0], spans[crossing, 1], spans[crossing, 2] = k, first, last
        crossing, total = crossing + (last > first), total + last - first
    line, edge, step = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total, np.int32)
    place = np.empty(total, np.float64)
    count = 0
    for span in range(crossing):
        k = spans[span, 0]
        a, b = edges[k, 0], edges[k, 1]
        rise = pixels[b, axis] - pixels[a, axis]
        slope = (pixels[b, 1 - axis] - pixels[a, 1 - axis]) / rise
        change = edges[k, 2] if (rise > 0) == (axis == 0) else -edges[k, 2]
        for row in range(spans[span, 1], spans[span, 2]):
            line[count], edge[count], step[count] = row, k, change
            place[count] = pixels[a, 1 - axis] + (row * spacing - pixels[a, axis]) * slope
            count += 1
    return line, edge, step, place

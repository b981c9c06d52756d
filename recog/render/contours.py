"""A mesh's contour: the points of its surface that lie on the outline of one view."""

import numpy as np

from recog.arrays import Array
from recog.geometry.raster import contour_edges, crossings
from recog.jit import kernel, subkernel

Box = tuple[float, float, float, float]

# Rows of a contour: a point in the view's frame, the outline's outward normal there, and how surely a picture shows it.
X, Y, Z, NX, NY, WEIGHT = range(6)
STORED_POINTS = 64
STORED_SCALE = 127  # stored contours are bytes
_STEEP = 0.7  # just under the sine of 45 degrees, so that rows or columns take every edge
_NORMAL_REACH = 0.1  # when spreading points, a unit difference of normals counts as this distance


@kernel
def view_vertices(
    vertices: Array, rotation: Array, eye: tuple[float, float, float], zoom: float
) -> tuple[Array, Array, Box]:
    """Turned vertices (n, 3), their pixels (n, 2) measured from the top left of their box, and that box.

    `eye` is (x, y, nearness): the model's centre lies at (x, y, 1 / nearness). `zoom` is pixels a unit at that depth.
    """
    turned, pixels = np.empty((len(vertices), 3)), np.empty((len(vertices), 2))
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for k in range(len(vertices)):
        a, b, c = vertices[k, 0], vertices[k, 1], vertices[k, 2]
        x = rotation[0, 0] * a + rotation[0, 1] * b + rotation[0, 2] * c
        y = rotation[1, 0] * a + rotation[1, 1] * b + rotation[1, 2] * c
        z = rotation[2, 0] * a + rotation[2, 1] * b + rotation[2, 2] * c
        turned[k, 0], turned[k, 1], turned[k, 2] = x, y, z
        gain = zoom / (1 + eye[2] * z)
        pixels[k, 0], pixels[k, 1] = (x + eye[0]) * gain, (y + eye[1]) * gain
        left, top = min(left, pixels[k, 0]), min(top, pixels[k, 1])
        right, bottom = max(right, pixels[k, 0]), max(bottom, pixels[k, 1])
    for k in range(len(vertices)):
        pixels[k, 0] -= left
        pixels[k, 1] -= top
    return turned, pixels, (left, top, right - left, bottom - top)


@kernel
def scan_contour(turned: Array, pixels: Array, adjacency: Array, spacing: float) -> Array:
    """The contour (6, n) where lines `spacing` pixels apart enter and leave the silhouette.

    Rows sample the steep parts and columns the flat ones. Slivers and cracks under a pixel wide get less weight.
    """
    edges = contour_edges(pixels, adjacency)
    extent = 1.0
    for k in range(len(edges)):
        for end in range(2):
            extent = max(extent, pixels[edges[k, end], 0], pixels[edges[k, end], 1])
    lines, count = int(extent / spacing) + 1, 0
    contour = np.empty((6, 0), np.float32)
    for axis in range(2):
        line, edge, step, place = crossings(pixels, edges, axis, spacing, lines)
        borders = _outermost(line, step, place, lines, int(extent) + 2)
        grown = np.empty((6, count + len(borders)), np.float32)
        for row in range(6):
            for k in range(count):
                grown[row, k] = contour[row, k]
        contour = grown
        for k in range(len(borders)):
            at = borders[k]
            a, b = edges[edge[at], 0], edges[edge[at], 1]
            dx, dy = pixels[b, 0] - pixels[a, 0], pixels[b, 1] - pixels[a, 1]
            rise, length = dy if axis else dx, np.sqrt(dx * dx + dy * dy)
            if abs(rise) < _STEEP * length:
                continue
            share = (line[at] * spacing - pixels[a, axis]) / rise
            width = 1.0
            for beside in (k - 1, k + 1):
                if 0 <= beside < len(borders) and line[borders[beside]] == line[at]:
                    width = min(width, abs(place[borders[beside]] - place[at]))
            for row in range(3):
                contour[row, count] = turned[a, row] + share * (turned[b, row] - turned[a, row])
            contour[NX, count], contour[NY, count], contour[WEIGHT, count] = dy / length, -dx / length, width * width
            count += 1
    return contour[:, :count].copy()


@subkernel
def _outermost(line: Array, step: Array, place: Array, lines: int, cells: int) -> Array:
    """The crossings, in order along each line, at which the count of covering triangles leaves or reaches zero.

    Crossings are sorted only as far as their pixel, in linear time: so a gap inside one pixel is closed.
    """
    cell, order = np.empty(len(line), np.int32), np.empty(len(line), np.int32)
    for k in range(len(line)):
        cell[k], order[k] = int(place[k]), k
    order = _counting_sort(_counting_sort(order, cell, cells), line, lines)
    borders = np.empty(2 * len(order), np.int32)
    count = cover = k = 0
    while k < len(order):
        first = last = head = order[k]
        before = cover
        while k < len(order) and cell[order[k]] == cell[head] and line[order[k]] == line[head]:
            at = order[k]
            cover += step[at]
            if step[at] > 0 and (step[first] < 0 or place[at] < place[first]):
                first = at
            if step[at] < 0 and (step[last] > 0 or place[at] > place[last]):
                last = at
            k += 1
        borders[count] = first
        count += before == 0
        borders[count] = last
        count += cover == 0
    return borders[:count]


@subkernel
def _counting_sort(order: Array, keys: Array, limit: int) -> Array:
    """`order`, stably sorted by keys[order], which lie below `limit`."""
    starts = np.zeros(limit + 1, np.int32)
    for key in keys:
        starts[key + 1] += 1
    for key in range(limit):
        starts[key + 1] += starts[key]
    result = np.empty(len(order), np.int32)
    for item in order:
        result[starts[keys[item]]] = item
        starts[keys[item]] += 1
    return result


@kernel
def stored_contour(contour: Array) -> Array:
    """Bytes (5, STORED_POINTS) of contour points, each as far as can be from those before it."""
    stored, nearest = np.zeros((WEIGHT, STORED_POINTS), np.int8), np.empty(contour.shape[1], np.float32)
    for k in range(len(nearest)):
        nearest[k] = 1e3 * contour[WEIGHT, k]
    for slot in range(STORED_POINTS if len(nearest) else 0):
        best = 0
        for k in range(len(nearest)):
            if nearest[k] > nearest[best]:
                best = k
        for row in range(5):
            stored[row, slot] = np.rint(min(max(contour[row, best], -1), 1) * STORED_SCALE)
        x, y, nx, ny = contour[X, best], contour[Y, best], contour[NX, best], contour[NY, best]
        for k in range(len(nearest)):
            turn = np.float32(_NORMAL_REACH**2) * ((contour[NX, k] - nx) ** 2 + (contour[NY, k] - ny) ** 2)
            nearest[k] = min(
                nearest[k], ((contour[X, k] - x) ** 2 + (contour[Y, k] - y) ** 2 + turn) * contour[WEIGHT, k]
            )
    return stored

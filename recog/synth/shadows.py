"""How much of each lamp, and of the ambient light, reaches a point. Lengths are about a pixel a unit."""

import math

import cv2
import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.render.depth import z_buffer
from recog.render.shading import Light

f32 = np.float32
_TAPS, _TURNS = 12, 9
_SOFT = 0.05  # the radius (rad) of a lamp whose shadows have no fine detail
_WIDEST_PENUMBRA = 0.04  # its radius, as a share of the shadow map's side
_ANGLES = np.arange(_TAPS) * 2.39996 + np.arange(_TURNS)[:, None] * 2 * np.pi * 4 / _TURNS
_RADII = np.sqrt((np.arange(_TAPS) + (np.arange(_TURNS)[:, None] + 0.5) / _TURNS) / _TAPS)
# Spirals over the unit disc: x, y and radius. Each pixel of a 3 x 3 block has its own, so a box filter joins them.
_SPIRALS = np.stack([_RADII * np.cos(_ANGLES), _RADII * np.sin(_ANGLES), _RADII], -1).astype(f32)


def axes_about(direction: Array) -> Array:
    """A rotation whose last row is a unit `direction`."""
    across = np.cross(np.eye(3)[np.abs(direction).argmin()], direction)
    across /= np.linalg.norm(across)
    return np.stack([across, np.cross(direction, across), direction])


class ShadowMap:
    """What a lamp sees of triangles, for percentage-closer soft shadows."""

    def __init__(self, vertices: Array, faces: Array, light: Light, side: int) -> None:
        axes = axes_about(light.direction)
        seen = vertices @ axes.T
        low, span = seen.min(0), np.ptp(seen, axis=0)
        scale = min(side / span[:2].max(), 2.0)
        reach = int(min(light.softness * span[2] * scale, _WIDEST_PENUMBRA * side)) + 2
        shift = np.array([2 * reach + 1, 2 * reach + 1, 0]) - low * scale
        width, height = (span[:2] * scale).astype(int) + 4 * reach + 4
        nearness = z_buffer(seen * scale + shift, faces, (width, height))[1]
        self._nearness = np.maximum(nearness, f32(-1e30))
        self._nearest = cv2.dilate(self._nearness, np.ones((2 * reach + 1,) * 2, np.uint8))
        self._frame = np.column_stack([axes, shift]).astype(f32)
        self.is_soft = light.softness > _SOFT
        self._sizes = float(scale), float(reach), float(light.softness)

    def lit(self, points: Array, normals: Array, pixels: Array, width: int, step: int) -> Array:
        """The share (n,) of the lamp that points (n, 3) see.

        `pixels` are their places in a flattened picture of a `width`, and lie on a grid of this `step`.
        """
        turns = _turns(pixels, width, step)
        return _lit(points, normals, turns, self._frame, self._nearness, self._nearest, *self._sizes)


@kernel
def _turns(pixels: Array, width: int, step: int) -> Array:
    turns, columns, apart = np.empty(len(pixels), np.uint8), np.uint32(width), np.uint32(step)
    for k in range(len(pixels)):
        y, x = np.uint32(pixels[k]) // columns, np.uint32(pixels[k]) % columns
        turns[k] = np.uint32(y) // apart % 3 * 3 + np.uint32(x) // apart % 3
    return turns


@kernel
def _lit(
    points: Array,
    normals: Array,
    turns: Array,
    frame: Array,
    nearness: Array,
    nearest: Array,
    scale: float,
    reach: float,
    softness: float,
) -> Array:
    lit = np.ones(len(points), f32)
    rows, columns = nearness.shape
    for k in range(len(points)):
        a, b, c = normals[k, 0], normals[k, 1], normals[k, 2]
        px, py = points[k, 0] * scale + 1.2 * a, points[k, 1] * scale + 1.2 * b  # lifted, lest it shade itself
        pz = points[k, 2] * scale + 1.2 * c
        x = frame[0, 0] * px + frame[0, 1] * py + frame[0, 2] * pz + frame[0, 3] + 0.5
        y = frame[1, 0] * px + frame[1, 1] * py + frame[1, 2] * pz + frame[1, 3] + 0.5
        z = frame[2, 0] * px + frame[2, 1] * py + frame[2, 2] * pz + frame[2, 3] + 0.7
        if not (reach < x < columns - reach - 1 and reach < y < rows - reach - 1) or nearest[int(y), int(x)] < z:
            continue
        facing = max(frame[2, 0] * a + frame[2, 1] * b + frame[2, 2] * c, 0.2)
        slope_x = -(frame[0, 0] * a + frame[0, 1] * b + frame[0, 2] * c) / facing
        slope_y = -(frame[1, 0] * a + frame[1, 1] * b + frame[1, 2] * c) / facing
        turn, gap = turns[k], nearest[int(y), int(x)] - z
        for _ in range(2):  # the first round finds how far the blockers are, and so the penumbra's width
            radius, blockers, gaps = min(max(softness * gap, 1.0), reach), 0, 0.0
            for tap in range(_TAPS):
                dx, dy = radius * _SPIRALS[turn, tap, 0], radius * _SPIRALS[turn, tap, 1]
                above = nearness[np.uint32(y + dy), np.uint32(x + dx)] - z - slope_x * dx - slope_y * dy
                blocks = above > 0.2 * radius * _SPIRALS[turn, tap, 2]
                blockers += blocks
                gaps += above if blocks else 0.0
            if blockers == 0 or blockers == _TAPS:
                break
            gap = gaps / blockers
        lit[k] = 1 - blockers / _TAPS
    return lit


@kernel
def ambient_share(points: Array, normals: Array, pixels: Array, surface: Array, step: int, radius: float) -> Array:
    """Screen-space ambient occlusion: how open (n,) the sky is above points (n, 3), within `radius` pixels.

    `surface` (h, w, 3) holds the point that each pixel shows. `pixels` lie on a grid of this `step`.
    """
    share = np.empty(len(points), f32)
    height, width, _ = surface.shape
    for k in range(len(points)):
        y, x = pixels[k] // width, pixels[k] % width
        turn, blocked = y // step % 3 * 3 + x // step % 3, f32(0)
        for tap in range(_TAPS):
            far = f32(radius) * _SPIRALS[turn, tap, 2] + f32(1.5)
            row = np.uint32(min(max(y + 0.5 + far * _SPIRALS[turn, tap, 1], 0), height - 1))
            column = np.uint32(min(max(x + 0.5 + far * _SPIRALS[turn, tap, 0], 0), width - 1))
            dx, dy = surface[row, column, 0] - points[k, 0], surface[row, column, 1] - points[k, 1]
            dz = surface[row, column, 2] - points[k, 2]
            square = dx * dx + dy * dy + dz * dz + f32(1)
            sine = (dx * normals[k, 0] + dy * normals[k, 1] + dz * normals[k, 2]) / math.sqrt(square)
            blocked += max(sine - f32(0.12), f32(0)) / (f32(1) + square / f32(6 * radius * radius))
        share[k] = max(1 - 2.2 * float(blocked) / _TAPS, 0.06)
    return share

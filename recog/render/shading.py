"""The light that a surface sends to the eye. Colours are linear RGB, and directions are unit vectors."""

import math

import attrs
import numpy as np

from recog.arrays import Array
from recog.jit import kernel

f32 = np.float32
GAMMA = 2.2  # between a picture's bytes and linear light
_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(f32)
_CREASE = math.cos(math.radians(32))  # faces that meet at a sharper angle are not smoothed together


@attrs.frozen(eq=False)
class Light:
    """A distant lamp in `direction`. A white surface that faces it has its `colour`. `softness` is its radius (rad)."""

    direction: Array
    colour: Array
    softness: float = 0.05


@attrs.frozen(eq=False)
class Lighting:
    """Lamps, and ambient light that is `sky` from the direction `up` and `bounce` from below.

    `surroundings` (n, 4) are waves over directions, each a frequency vector and a phase. Their sum is the pattern of
    light and dark that shiny things mirror.
    """

    lights: tuple[Light, ...]
    up: Array
    sky: Array
    bounce: Array
    surroundings: Array = attrs.field(factory=lambda: np.zeros((0, 4)))


def linear(colours: Array) -> Array:
    """Linear light, from 0 to 1, of a picture's bytes."""
    return _LINEAR.take(colours)


def corner_normals(vertices: Array, faces: Array) -> Array:
    """Unit normals (m, 3, 3) at each face's corners, smooth except across creases, on the side that its winding gives.

    Vertices at one place count as one, and neighbouring faces may be wound either way.
    """
    vertices = np.asarray(vertices, float)
    first, second, third = (vertices[faces[:, k]] for k in range(3))
    crosses = np.cross(second - first, third - first)
    areas = np.linalg.norm(crosses, axis=1)
    order = np.lexsort(vertices.T)
    place = np.empty(len(vertices), np.int64)
    place[order] = np.r_[0, np.diff(vertices[order], axis=0).any(1).cumsum()]
    places = place[faces].ravel()
    starts = np.r_[0, np.bincount(places).cumsum()]
    normals = crosses / np.where(areas > 0, areas, 1)[:, None]
    return _smoothed(normals, areas, np.argsort(places, kind="stable"), starts)


@kernel
def _smoothed(normals: Array, areas: Array, corners: Array, starts: Array) -> Array:
    smooth = np.zeros((len(normals), 3, 3), f32)
    for vertex in range(len(starts) - 1):
        for k in range(starts[vertex], starts[vertex + 1]):
            face, corner = corners[k] // 3, corners[k] % 3
            x = y = z = 0.0
            for j in range(starts[vertex], starts[vertex + 1]):
                other = corners[j] // 3
                nx, ny, nz = normals[other, 0], normals[other, 1], normals[other, 2]
                cosine = nx * normals[face, 0] + ny * normals[face, 1] + nz * normals[face, 2]
                if abs(cosine) > _CREASE:
                    weight = areas[other] if cosine > 0 else -areas[other]
                    x, y, z = x + weight * nx, y + weight * ny, z + weight * nz
            length = math.sqrt(x * x + y * y + z * z)
            if length > 0:
                smooth[face, corner, 0], smooth[face, corner, 1] = x / length, y / length
                smooth[face, corner, 2] = z / length
    return smooth


def shade(normals: Array, eyes: Array, albedo: Array, finish: Array, visibility: Array, lighting: Lighting) -> Array:
    """Radiance (n, 3) of surface points: Lambert's diffuse term, GGX highlights and mirrored surroundings.

    Args:
        normals, eyes: The side of the surface that is seen, and the direction to the eye (n, 3), of any length.
        albedo: Linear colours (n, 3).
        finish: Rows (roughness, metalness), each from 0 to 1.
        visibility: (n, 1 + lights): the share of the ambient light, and of each lamp, that reaches the point.
    """
    lamps = np.reshape([[*light.direction, *light.colour, light.softness] for light in lighting.lights], (-1, 7))
    ambient = np.stack([lighting.up, lighting.sky, lighting.bounce])
    arrays = normals, eyes, albedo, finish, visibility, lamps, ambient, lighting.surroundings
    return _shade(*(np.ascontiguousarray(each, f32) for each in arrays))


@kernel
def _shade(
    normals: Array,
    eyes: Array,
    albedo: Array,
    finish: Array,
    visibility: Array,
    lamps: Array,
    ambient: Array,
    waves: Array,
) -> Array:
    radiance = np.empty((len(normals), 3), f32)
    for k in range(len(normals)):
        nx, ny, nz, ex, ey, ez = normals[k, 0], normals[k, 1], normals[k, 2], eyes[k, 0], eyes[k, 1], eyes[k, 2]
        n, e = 1 / math.sqrt(nx * nx + ny * ny + nz * nz + 1e-20), 1 / math.sqrt(ex * ex + ey * ey + ez * ez)
        nx, ny, nz, ex, ey, ez = nx * n, ny * n, nz * n, ex * e, ey * e, ez * e
        roughness, metal = finish[k, 0], finish[k, 1]
        facing = min(max(nx * ex + ny * ey + nz * ez, 0.0), 1.0)
        rx, ry, rz = 2 * facing * nx - ex, 2 * facing * ny - ey, 2 * facing * nz - ez
        pattern = 0.0
        for wave in range(len(waves)):
            phase = rx * waves[wave, 0] + ry * waves[wave, 1] + rz * waves[wave, 2] + waves[wave, 3]
            pattern += 4 * abs(phase - np.floor(phase) - 0.5) - 1
        pattern *= 3 * (1 - roughness) ** 2
        pattern = 1 + 0.9 * pattern / (1 + abs(pattern))
        upward = 0.5 + 0.5 * (nx * ambient[0, 0] + ny * ambient[0, 1] + nz * ambient[0, 2])
        rise = rx * ambient[0, 0] + ry * ambient[0, 1] + rz * ambient[0, 2]
        skyward = min(max(0.5 + rise / (0.1 + 2 * roughness), 0.0), 1.0)
        fresnel = 0.6 * (1 - facing) ** 5 * (1 - roughness)  # Schlick's
        for c in range(3):
            diffuse, specular = albedo[k, c] * (1 - metal), 0.03 + metal * (albedo[k, c] - 0.03)
            around = upward * ambient[1, c] + (1 - upward) * ambient[2, c]
            mirrored = skyward * ambient[1, c] * pattern + (1 - skyward) * ambient[2, c]
            # Light bounces about in a hollow, so a pale one darkens less.
            reaching = visibility[k, 0] / (1 - 0.6 * albedo[k, c] * (1 - visibility[k, 0]))
            radiance[k, c] = reaching * (diffuse * around + (specular + fresnel) * mirrored)
        for lamp in range(len(lamps)):
            lx, ly, lz = lamps[lamp, 0], lamps[lamp, 1], lamps[lamp, 2]
            cosine = nx * lx + ny * ly + nz * lz
            if cosine > 0:
                aligned = (cosine + facing) ** 2 / (2.0001 + 2 * (lx * ex + ly * ey + lz * ez))
                width = (roughness * roughness + lamps[lamp, 6] / 3) ** 2 + 1e-4
                lobe = width / (min(aligned, 1.0) * (width - 1) + 1) ** 2 / (4 * max(cosine * facing, 0.25))
                for c in range(3):
                    reflected = albedo[k, c] * (1 - metal) + (0.03 + metal * (albedo[k, c] - 0.03)) * lobe
                    radiance[k, c] += reflected * cosine * visibility[k, 1 + lamp] * lamps[lamp, 3 + c]
    return radiance

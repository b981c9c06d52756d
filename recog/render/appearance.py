"""What a view shows of a mesh's surface, whatever the light: normals, hollows and colours, as a G-buffer."""

from typing import NamedTuple

import cv2
import numpy as np

from recog.arrays import Array
from recog.jit import kernel
from recog.pictures.colour import colour_channels
from recog.render.contours import view_vertices
from recog.render.depth import rasterise

f32 = np.float32

# Channels of a G-buffer. A surface's log brightness is nearly linear in the first `CUES`, with weights that the light
# sets. HOLLOW is how far a point lies behind its surroundings, which stands in for ambient occlusion.
NX, NY, NZ, HOLLOW, ALBEDO, RED, BLUE, COVER = range(8)
CUES = RED
# Rows of surface samples: a point x, y, z in the view's frame; the channels; the cues' slopes along x and along y, for
# each unit of the model.
VALUES = 3
SLOPES_X, SLOPES_Y, SAMPLE_ROWS = (VALUES + COVER + 1 + k * CUES for k in range(3))

_MARGIN = 3  # pixels about a drawing
_SURROUNDINGS = 3.5  # the blur over which a hollow is measured, as a multiple of the drawing's own
_STEEPEST = 1.5  # a hollow counts as at most so many times as deep as its surroundings are wide


class Surface(NamedTuple):
    """A mesh in the unit ball, with its faces' unit `normals` (m, 3) and their `colours` (m, 3), or none (0, 3).

    Colours are as `colour_channels` gives them.
    """

    vertices: Array
    faces: Array
    normals: Array
    colours: Array

    @classmethod
    def of(cls, vertices: Array, faces: Array, rgb: Array | None) -> "Surface":
        corners = vertices[faces].astype(float)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        colours = np.empty((0, 3), f32) if rgb is None else colour_channels(rgb[None])[0]
        vertices, faces = np.array(vertices, f32), np.array(faces, np.uint32)
        vertices.flags.writeable = False  # as a library's are, so that kernels are compiled once
        return cls(vertices, faces, normals.astype(f32), colours)


class Drawing(NamedTuple):
    """A blurred G-buffer (h, w, 8), the sharp `depths` (h, w) with NaN for none, and the way to the view's frame.

    `lens` is the picture's left and top, the zoom, and the eye: see `view_vertices`.
    """

    channels: Array
    depths: Array
    lens: tuple[float, float, float, float, float, float]


def draw(surface: Surface, rotation: Array, eye: tuple[float, float, float], zoom: float, blur: float) -> Drawing:
    """A view with `zoom` pixels a unit. The blur, in pixels, takes in nothing from outside the silhouette."""
    turned, pixels, (left, top, width, height) = view_vertices(surface.vertices, rotation, eye, zoom)
    shape = int(height) + 2 * _MARGIN + 1, int(width) + 2 * _MARGIN + 1
    sharp, depths = _g_buffer(surface, rotation, turned, pixels, eye[2], *shape)
    channels = cv2.GaussianBlur(sharp, (0, 0), blur, borderType=cv2.BORDER_CONSTANT)
    wide = cv2.GaussianBlur(sharp[..., [HOLLOW, COVER]], (0, 0), _SURROUNDINGS * blur, borderType=cv2.BORDER_CONSTANT)
    _normalise(channels, wide, zoom / (_SURROUNDINGS * blur * _STEEPEST))
    return Drawing(channels, depths, (left - _MARGIN, top - _MARGIN, zoom, *eye))


@kernel
def surface_samples(drawing: Drawing, stride: int) -> Array:
    """Samples (SAMPLE_ROWS, n) at every `stride`th pixel of every `stride`th row."""
    channels, depths, half_zoom = drawing.channels, drawing.depths, f32(drawing.lens[2] / 2)
    height, width = depths.shape
    count = 0
    for y in range(1, height - 1, stride):
        for x in range(1, width - 1, stride):
            count += not np.isnan(depths[y, x])
    samples, k = np.empty((SAMPLE_ROWS, count), f32), 0
    for y in range(1, height - 1, stride):
        for x in range(1, width - 1, stride):
            if not np.isnan(depths[y, x]):
                samples[0, k], samples[1, k], samples[2, k] = unproject(drawing.lens, x, y, depths[y, x])
                for channel in range(COVER + 1):
                    samples[VALUES + channel, k] = channels[y, x, channel]
                for cue in range(CUES):
                    samples[SLOPES_X + cue, k] = (channels[y, x + 1, cue] - channels[y, x - 1, cue]) * half_zoom
                    samples[SLOPES_Y + cue, k] = (channels[y + 1, x, cue] - channels[y - 1, x, cue]) * half_zoom
                k += 1
    return samples


@kernel
def unproject(lens: tuple[float, ...], x: float, y: float, depth: float) -> tuple[float, float, float]:
    """A drawing's pixel as a point in the view's frame."""
    left, top, zoom, eye_x, eye_y, nearness = lens
    size = (1 + nearness * depth) / zoom
    return (x + left) * size - eye_x, (y + top) * size - eye_y, depth


@kernel
def _g_buffer(
    surface: Surface, rotation: Array, turned: Array, pixels: Array, nearness: float, height: int, width: int
) -> tuple[Array, Array]:
    """The sharp channels, with depth in place of HOLLOW, and the depths."""
    points = np.empty((len(turned), 3), f32)
    for k in range(len(points)):
        points[k, 0], points[k, 1] = pixels[k, 0] + _MARGIN, pixels[k, 1] + _MARGIN
        points[k, 2] = -turned[k, 2] / (1 + nearness * turned[k, 2])  # linear across a triangle's picture
    shown, depths = np.full((height, width), -1, np.int32), np.full((height, width), -np.inf, f32)
    rasterise(points, surface.faces, shown, depths)
    channels = np.zeros((height, width, COVER + 1), f32)
    for y in range(height):
        for x in range(width):
            face, near, out = shown[y, x], depths[y, x], channels[y, x]
            depths[y, x] = np.nan if face < 0 else -near / (1 + nearness * near)
            if face >= 0:
                a, b, c = surface.normals[face, 0], surface.normals[face, 1], surface.normals[face, 2]
                facing = -1.0 if rotation[2, 0] * a + rotation[2, 1] * b + rotation[2, 2] * c > 0 else 1.0
                for axis in range(3):
                    out[NX + axis] = facing * (rotation[axis, 0] * a + rotation[axis, 1] * b + rotation[axis, 2] * c)
                    out[ALBEDO + axis] = surface.colours[face, axis] if len(surface.colours) else 0
                out[HOLLOW], out[COVER] = depths[y, x], 1
    return channels, depths


@kernel
def _normalise(channels: Array, wide: Array, steepness: float) -> None:
    """Divide the blurred channels by their cover, and turn depth into a hollow between -1 and 1."""
    for y in range(channels.shape[0]):
        for x in range(channels.shape[1]):
            out = channels[y, x]
            for channel in range(COVER):
                out[channel] /= out[COVER] + f32(1e-9)
            behind = (out[HOLLOW] - wide[y, x, 0] / (wide[y, x, 1] + f32(1e-9))) * f32(steepness)
            out[HOLLOW] = behind / np.sqrt(1 + behind * behind)

"""The part of a photograph about a posed model, beside a rendering of that model: what a network compares."""

from typing import NamedTuple

import cv2
import numpy as np

from recog.arrays import Array
from recog.describe.layout import is_mesh, surface_mesh
from recog.geometry.pose import Pose
from recog.models import Model
from recog.render.posed import PosedMesh
from recog.render.shading import GAMMA
from recog.scene import Scene

_MARGIN = 0.1  # of the model's longer side, on each side
_DETAIL = 2  # the rendering is drawn this much finer
_LIGHT, _AMBIENT = np.array([0, -0.5, -0.866]), 0.25  # toward a lamp above the camera
_GREY = 127


class RenderedCrop(NamedTuple):
    """Two square RGB pictures of the same pixels, and the share of each pixel that the model `cover`s in view."""

    crop: Array
    rendering: Array
    cover: Array


def rendered_crop(model: Model, pose: Pose, scene: Scene, side: int) -> RenderedCrop | None:
    """Pictures `side` pixels wide; None unless the scene has a photograph, and the pose puts a mesh in it.

    The model is shaded, on grey. One without colours takes the median colour of the pixels that it covers.
    """
    if scene.photograph is None or model.representation != "silhouettes" or not is_mesh(model):
        return None
    if not (posed := PosedMesh.of(surface_mesh(model), pose, scene.camera)):
        return None
    low, high = posed.pixels.min(0), posed.pixels.max(0)
    width = int((1 + 2 * _MARGIN) * (high - low).max()) + 1
    corner = np.rint((low + high + 1 - width) / 2)
    crop, inside = _square(scene.photograph, corner, width, side)
    shown, _ = posed.z_buffer((posed.pixels - corner + 0.5) * (_DETAIL * side / width) - 0.5, (_DETAIL * side,) * 2)
    cover = _shrunk(shown >= 0, side) * inside
    if not cover.any():
        return None
    light = (_AMBIENT + np.maximum(posed.normals() @ _LIGHT, 0)) ** (1 / GAMMA)
    colours = model.arrays.get("colours")
    if colours is None:
        colours = np.median(crop[cover >= cover.max() / 2], axis=0)
    faces = np.minimum(colours * (light / np.median(light[shown[shown >= 0]]))[:, None], 255)
    rendering = _shrunk(np.vstack([faces, [_GREY] * 3]).astype(np.float32)[shown], side)
    return RenderedCrop(crop, np.rint(rendering).astype(np.uint8), cover)


def _square(photograph: Array, corner: Array, width: int, side: int) -> tuple[Array, Array]:
    """A square of the photograph as RGB, grey beyond its edges; and which of those pixels lie within them."""
    crop, inside = np.full((side, side, 3), _GREY, np.uint8), np.zeros((side, side), bool)
    low, high = (np.clip(each, 0, photograph.shape[1::-1]).astype(int) for each in (corner, corner + width))
    (left, top), (right, bottom) = (
        np.rint((each - corner) * (side / width)).clip(0, side).astype(int).tolist() for each in (low, high)
    )
    if left < right and top < bottom:
        method = cv2.INTER_AREA if width > side else cv2.INTER_CUBIC
        part = photograph[low[1] : high[1], low[0] : high[0]]
        part = cv2.resize(part, (right - left, bottom - top), interpolation=method)
        crop[top:bottom, left:right] = np.atleast_3d(part)
        inside[top:bottom, left:right] = True
    return crop, inside


def _shrunk(picture: Array, side: int) -> Array:
    return cv2.resize(np.asarray(picture, np.float32), (side, side), interpolation=cv2.INTER_AREA)

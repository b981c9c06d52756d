"""A model's principal planes, and whether one of them is a mirror."""

import numpy as np

from recog.arrays import Array
from recog.describe.simplify import outline_shift, sample_pictures
from recog.geometry.mesh import Mesh

_TOLERANCE = 1.5e-3  # how far, in radii, the outlines of a mesh and of its mirror image may lie apart on average


def principal_axes(mesh: Mesh) -> Array:
    """Three rows of the surface's principal axes, then its centroid. A plane of symmetry is square to such an axis."""
    corners = mesh.vertices[mesh.faces]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    middles = ((corners + np.roll(corners, 1, 1)) / 2).reshape(-1, 3)  # this rule is exact for quadratics
    weights = np.repeat(areas, 3) + 1e-30
    _, axes = np.linalg.eigh(np.cov(middles.T, aweights=weights, bias=True))
    return np.vstack([axes.T, np.average(middles, 0, weights)])


def mirror_axis(mesh: Mesh, axes: Array) -> int:
    """The principal axis that is square to a mirror of a mesh in the unit ball, or -1."""
    truth = sample_pictures(mesh)
    images = (mesh.vertices - 2 * np.outer((mesh.vertices - axes[3]) @ axis, axis) for axis in axes[:3])
    shifts = [outline_shift(truth, sample_pictures(Mesh(mesh.name, image, mesh.faces))) for image in images]
    return int(np.argmin(shifts)) if min(shifts) < _TOLERANCE else -1

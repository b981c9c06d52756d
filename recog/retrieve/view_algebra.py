"""Algebraic functions of views, after Bebis, Georgiopoulos and Bhatia.

Each coordinate of a new view is P c: a combination of the columns of a basis P (points, 4), the last of which is ones.
"""

from typing import Literal

import numpy as np

from recog.arrays import Array
from recog.errors import InputError

FLAT = 1e-3  # an extent under this share of the greatest is taken for rounding
_ROUNDING = 1e-9
_MOST_STEPS = 33  # of each parameter's range: a million views
_VALUES_AT_ONCE = 1 << 21


def view_bases(views: Array, form: Literal["linear", "rigid"] = "linear") -> tuple[Array, Array]:
    """The bases for x and for y from reference views (views, points, 2).

    The linear form, equations 3 and 4, has [x', y', x'', 1] for both, with y'' for x'' where that has more parallax.
    The rigid form, equations 1 and 2, has [x', x'', x''', 1] and [y', y'', y''', 1].
    """
    needed = {"linear": 2, "rigid": 3}[form]
    if len(views) < needed:
        raise InputError(f"the {form} form needs {needed} views, not {len(views)}")
    if form == "rigid":
        return homogeneous(views[:3, :, 0].T), homogeneous(views[:3, :, 1].T)
    first = homogeneous(views[0])
    parallax = np.linalg.norm(views[1] - first @ np.linalg.lstsq(first, views[1], rcond=None)[0], axis=0)
    basis = homogeneous(np.c_[views[0], views[1, :, parallax.argmax()]])
    return basis, basis


def homogeneous(points: Array) -> Array:
    """Points (..., d) with a last coordinate of one."""
    return np.concatenate([points, np.ones((*points.shape[:-1], 1))], -1)


def is_spread(points: Array) -> bool:
    """Whether points (n, d) are at least three, and not on a line."""
    if len(points) < 3:
        return False
    extents = np.linalg.svd(points - points.mean(0), compute_uv=False)
    return bool(extents[1] > FLAT * extents[0])


def preconditioner(basis: Array) -> Array:
    """T (4, 4) such that the columns of `basis @ T` are orthogonal and as long as the ones, which stay.

    They span the same views, with far narrower parameter ranges. Coplanar points get one column of zeros.
    """
    centre = basis[:, :3].mean(0)
    centred = basis[:, :3] - centre
    variances, axes = np.linalg.eigh(centred.T @ centred / len(basis))
    solid = variances > FLAT**2 * variances[-1]
    whitening = (axes * solid / np.sqrt(np.where(solid, variances, 1)))[:, ::-1]
    return np.block([[whitening, np.zeros((3, 1))], [-centre @ whitening, 1]])


def parameter_ranges(basis: Array) -> Array:
    """The least and greatest value (4, 2) of each parameter over all views within the unit square.

    Interval arithmetic on c = V W+ U' p with every p in [0, 1]: a weight adds to one end, according to its sign.
    """
    weights = np.linalg.pinv(basis, _ROUNDING)
    return np.stack([np.minimum(weights, 0).sum(1), np.maximum(weights, 0).sum(1)], 1)


def sample_views(basis: Array, steps: int) -> tuple[Array, Array]:
    """Parameters (n, 4) on a grid with so many steps over each range, and the coordinates (n, points) that they give.

    Views that leave the unit interval are invalid, and are left out.
    """
    ticks = [np.unique(np.linspace(low, high, steps)) for low, high in parameter_ranges(basis).round(12)]
    grid = np.stack(np.meshgrid(*ticks, indexing="ij"), -1).reshape(-1, 4)
    blocks = np.array_split(grid, 1 + len(grid) * len(basis) // _VALUES_AT_ONCE)
    valid = np.concatenate([abs(block @ basis.T - 0.5).max(1) <= 0.5 + _ROUNDING for block in blocks])
    return grid[valid], grid[valid] @ basis.T


def principal_components(views: Array) -> tuple[Array, Array]:
    """The non-zero eigenvalues (r,) of the covariance of views (n, points), and their eigenvectors (r, points)."""
    _, lengths, axes = np.linalg.svd(views - views.mean(0), full_matrices=False)
    count = int((lengths > _ROUNDING * np.sqrt(views.size)).sum())
    return lengths[:count] ** 2 / len(views), axes[:count]


def training_views(basis: Array, least: int) -> tuple[Array, Array]:
    """`sample_views`, on the first grid that gives `least` views whose covariance has all its non-zero eigenvalues:
    four, or three for coplanar points. That many say that the views span all that the object can show."""
    rank, steps = np.linalg.matrix_rank(basis, _ROUNDING * np.linalg.norm(basis, 2)), 3
    while True:
        parameters, views = sample_views(basis, steps)
        if steps >= _MOST_STEPS or (len(views) >= least and len(principal_components(parameters)[0]) >= rank):
            return parameters, views
        steps += 2


def unit_square(points: Array, used: Array | None = None) -> tuple[Array, Array]:
    """The corner (..., 1, 2) and side (..., 1, 1) of the square about the `used` points (..., n, 2).

    (points - corner) / side lies in the unit square; corner + side * view maps back.
    """
    chosen = True if used is None else used[..., None]
    low = points.min(-2, keepdims=True, where=chosen, initial=np.inf)
    high = points.max(-2, keepdims=True, where=chosen, initial=-np.inf)
    side = (high - low).max(-1, keepdims=True)
    side = np.where(side > 0, side, 1)
    return (low + high - side) / 2, side

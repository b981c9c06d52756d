"""Bringing silhouettes with known rotations to one scale and one centre.

Two distant views share one direction, square to both their axes, and must agree on how far the object reaches along
it. That is linear in each view's scale and offset.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np

from recog.arrays import Array
from recog.geometry.bounds import bounding_ball

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PARTNERS = 60  # the most views that each is compared with
_PRIOR = 0.05  # the weight, against one comparison, of a view's scale being the others' and its centre the usual one
_ROUNDS = 4  # of reweighting
_LOSS_SCALE = 0.02  # in radii: disagreements past this count for less


@attrs.frozen(eq=False)
class Registration:
    """Pixel p of view i lies at scales[i] * p + offsets[i] in that view's plane, in units of about the object's radius.

    `errors` is how far each view typically disagrees with the others, in that unit.
    """

    scales: Array
    offsets: Array
    errors: Array


def register(hulls: Sequence[Array], rotations: Array, one_frame: bool) -> Registration:
    """`hulls` are the corners (k, 2) of each view's convex hull. `one_frame` says that the pictures have one size.

    What the comparisons leave open, as they do sideways on a turntable, is settled by the object's centre keeping its
    place in the frame; or, where that plainly fails, by its lying in the middle of each silhouette.
    """
    middles, radii = map(np.array, zip(*map(bounding_ball, hulls), strict=True))
    unit = np.median(radii)
    equations, pairs = _comparisons(
        [(hull - middle) / unit for hull, middle in zip(hulls, middles, strict=True)], rotations
    )
    solution, misfit = _solve(equations, np.zeros_like(middles))
    if one_frame:
        framed, framed_misfit = _solve(equations, (middles - middles.mean(0)) / unit)
        solution = framed if framed_misfit < 2 * misfit + 1e-6 else solution
    disagreement = abs(equations @ solution.ravel())
    errors = [np.median(disagreement[mine]) if (mine := (pairs == k).any(1)).any() else 0 for k in range(len(hulls))]
    scales = solution[:, 0] / unit
    return Registration(scales, solution[:, 1:] - scales[:, None] * middles, np.array(errors, float))


def _comparisons(hulls: Sequence[Array], rotations: Array) -> tuple["csr_array", Array]:
    """Equations in each view's (scale, offset x, offset y), and the pair of views behind each."""
    from scipy.sparse import csr_array

    count = len(hulls)
    first, second = np.triu_indices(count, 1)
    chosen = np.random.default_rng(0).permutation(len(first))[: count * _PARTNERS]
    pairs = np.tile(np.c_[first[chosen], second[chosen]], (2, 1))
    shared = np.cross(rotations[pairs[:, 0], 2], rotations[pairs[:, 1], 2])
    opposite = np.linalg.norm(shared, axis=1) < 0.02  # then any direction is shared: take the one a turntable hides
    shared[opposite] = rotations[pairs[opposite, 0], 0]
    shared *= np.repeat([1, -1], len(chosen))[:, None] / np.linalg.norm(shared, axis=1, keepdims=True)
    terms = np.empty((len(pairs), 2, 3))
    terms[:, :, 1:] = np.einsum("psij,pj->psi", rotations[pairs][:, :, :2], shared)
    for view, hull in enumerate(hulls):
        terms[pairs == view, 0] = (terms[pairs == view, 1:] @ hull.T).max(1)
    terms[:, 1] *= -1
    places = np.repeat(np.arange(len(pairs)), 6), (3 * pairs[:, :, None] + np.arange(3)).ravel()
    return csr_array((terms.ravel(), places), shape=(len(pairs), 3 * count)), pairs


def _solve(equations: "csr_array", usual_offsets: Array) -> tuple[Array, float]:
    """Rows (scale, offset x, offset y), and how far the offsets ended from the usual ones."""
    count = len(usual_offsets)
    usual = np.c_[np.ones(count), usual_offsets].ravel()
    # The usual place may be off by one shift common to all views, which costs far less than a shift of each.
    prior = _PRIOR**2 * (np.eye(3 * count) - np.kron(np.full((count, count), 0.99 / count), np.diag([0, 1, 1])))
    mean_scale = np.tile([1.0, 0, 0], count)
    prior += np.outer(mean_scale, mean_scale) * _PARTNERS  # or shrinking every view would satisfy every comparison
    weights = np.ones(equations.shape[0])
    for _ in range(_ROUNDS):
        solution = np.linalg.solve((equations.T @ (equations * weights[:, None])).toarray() + prior, prior @ usual)
        weights = 1 / (1 + (equations @ solution / _LOSS_SCALE) ** 2)
    rows = solution.reshape(-1, 3)
    return rows, float(np.var(rows[:, 1:] - usual_offsets, 0).sum())

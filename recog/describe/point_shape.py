"""Model coordinates from reference views, by factorisation: any view is an affine projection of them."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.retrieve.point_aspects import Form
from recog.retrieve.view_algebra import FLAT, homogeneous, is_spread

_LEAST_TURN = np.radians(10)  # views are taken to be at least so far apart, so that slight parallax means slight depth
_MOST_STRETCH = 1.06  # of a view that counts as rigid
_DEPTH_DOUBT = 0.1  # the most that noise may change the true shape, for it to count as known
_TRIALS = 16  # of that change
_LEAST_SHARED = 6  # points by which a view is tied to the others
_JOINT_DEPTH = 0.03  # the least depth, over their extent, of the points that tie one aspect to another
# Noise alone lifts the third extent over the fourth by up to the first ratio, plus the second over the spare points.
_NOISE_RATIO, _FEW_POINTS_RATIO = 1.5, 12


@attrs.frozen(eq=False)
class Shape:
    """`points` (n, 3), and the `cameras` (views, 2, 4) that project them onto the reference views."""

    points: Array
    cameras: Array
    form: Form


def require_spread(points: Array) -> None:
    """Refuse points (n, d) that fix no view."""
    count = len(np.unique(points, axis=0))
    if count < 3:
        repeats = f" ({len(points) - count} more repeat them)" if count < len(points) else ""
        raise InputError(f"needs at least 3 distinct points, but has {count}{repeats}")
    if not is_spread(points):
        raise InputError("the points are collinear, so they fix no pose")


def shape_of(views: Array) -> tuple[Shape, Array]:
    """The shape of the points that views (views, n, 2), which have NaN for gaps, can place; and which those are."""
    seen = np.isfinite(views[..., 0])
    joined = np.asarray(seen.any(1))
    for view in np.argsort(seen.sum(1), kind="stable"):  # start from the fullest views that share enough
        if joined.sum() > 2 and seen[joined].all(0).sum() < min(_LEAST_SHARED, seen.shape[1]):
            joined[view] = False
    shared = np.flatnonzero(seen[joined].all(0))
    if len(shared) < 3 <= seen.shape[1]:
        raise InputError(f"the views need at least 3 points in common, but have {len(shared)}")
    core = _factorise(views[joined][:, shared])
    cameras, points = np.zeros((len(views), 2, 4)), np.zeros((seen.shape[1], 3))
    cameras[joined] = core.cameras
    while True:  # each pass places the points, and then the views, that those before it fix
        placed = seen[joined].sum(0) > core.points[:, 2].any()
        points[placed] = triangulate(cameras[joined], views[joined][:, placed])
        joining = np.flatnonzero(~joined & ((seen & placed).sum(1) >= _LEAST_SHARED))
        if not len(joining):
            break
        for view in joining:
            known = seen[view] & placed
            cameras[view] = np.linalg.lstsq(homogeneous(points[known]), views[view, known], rcond=None)[0].T
        joined[joining] = True
    points[:, 2] *= core.points[:, 2].any()
    centre = points[placed].mean(0)
    cameras[..., 3] += cameras[..., :3] @ centre
    return Shape(points[placed] - centre, cameras, core.form), placed


def in_frame_of(shape: Shape, rows: list[int], targets: Array) -> Shape | None:
    """A rigid shape moved, and reversed if need be, so that these rows lie on the `targets`; None if they are flat."""
    if len(rows) < 4:
        return None
    here, there = shape.points[rows], targets - targets.mean(0)
    left, extents, right = np.linalg.svd((here - here.mean(0)).T @ there)
    if extents[2] < _JOINT_DEPTH**2 * extents[0]:
        return None
    turn = left @ right * extents.sum() / (len(rows) * here.var(0).sum())
    move = np.block([[turn, np.zeros((3, 1))], [targets.mean(0) - here.mean(0) @ turn, 1]])
    return Shape(homogeneous(shape.points) @ move[:, :3], shape.cameras @ np.linalg.inv(move).T, shape.form)


def _factorise(views: Array) -> Shape:
    """The shape of points that all views (views, n, 2) show: x and y as in the first view, about the centroid.

    Depth is zero where the views show no parallax beyond their noise.
    """
    count, table = views.shape[1], np.hstack(list(views))
    require_spread(table)
    left, extents, right = np.linalg.svd(table - table.mean(0), full_matrices=False)
    extents = np.r_[extents, 0, 0]
    solid = extents[2] > max(FLAT * extents[0], extents[3] * (_NOISE_RATIO + _FEW_POINTS_RATIO / max(count - 3, 1)))
    rank = 3 if solid else 2
    rows = (right[:rank].T * extents[:rank]).reshape(len(views), 2, rank)
    noise = np.linalg.norm(extents[3:]) / np.sqrt(max((count - 4) * (2 * len(views) - 3), 1))
    true = _true_frame(rows, max(noise, FLAT * extents[0] / count)) if solid and len(views) > 2 else None
    points = np.zeros((count, 3))
    points[:, :rank] = left[:, :rank] @ (_likely_frame(rows) if true is None else true).T
    cameras = np.linalg.lstsq(homogeneous(points), table, rcond=None)[0].T.reshape(-1, 2, 4)
    return Shape(points, cameras, Form.LINEAR if true is None else Form.RIGID)


def triangulate(cameras: Array, views: Array) -> Array:
    """Model coordinates (n, 3) of points in views (views, n, 2), from those views in which each is not NaN."""
    seen = np.repeat(np.isfinite(views[..., 0]).T, 2, axis=1)
    offsets = np.nan_to_num(np.hstack(list(views - cameras[:, None, :, 3])))
    inverse = np.linalg.pinv(cameras[..., :3].reshape(-1, 3) * seen[..., None], FLAT)
    return np.asarray((inverse @ offsets[..., None])[..., 0])


def _likely_frame(rows: Array) -> Array:
    """From whitened coordinates to those of the first view that is not edge-on, and a depth that no view fixes: it
    gets the lesser extent of that view, unless the parallax is too slight for that."""
    extents = np.linalg.svd(rows, compute_uv=False)
    first = (extents[:, 1] > extents[:, 1].max() / 4).argmax()
    if rows.shape[2] == 2:
        return np.asarray(rows[first])
    normal = np.cross(*rows[first])
    normal /= np.linalg.norm(normal)
    parallax = np.linalg.norm(rows @ normal, axis=1).max()
    return np.vstack([rows[first], normal * min(extents[first, 1], parallax / np.sin(_LEAST_TURN))])


def _true_frame(rows: Array, noise: float) -> Array | None:
    """From whitened coordinates to the first view's camera, if just one shape makes all views' `rows` rigid."""
    jolts = np.random.default_rng(0).normal(0, noise, (_TRIALS, *rows.shape))
    metrics = _metrics(np.concatenate([rows[None], rows + jolts]))
    if np.linalg.eigvalsh(metrics).min() <= 0:
        return None
    root = np.linalg.cholesky(metrics[0])
    inverse = np.linalg.inv(root)
    changes = np.log(np.linalg.eigvalsh(inverse @ metrics[1:] @ inverse.T)) / 2
    left, extents, right = np.linalg.svd(rows @ root, full_matrices=False)
    if np.ptp(changes, axis=1).mean() > _DEPTH_DOUBT or np.any(extents[:, 0] > _MOST_STRETCH * extents[:, 1]):
        return None
    axes = left[0] @ right[0]
    frame = np.vstack([axes, np.cross(*axes)]) @ inverse * extents[0].mean()
    # Of the two depths that views allow, take one by a rule that ignores the order of the points.
    drift = (rows[1:] @ np.linalg.inv(frame))[..., 2].ravel()
    frame[2] *= np.sign(drift[abs(drift).argmax()])
    return np.asarray(frame)


def _metrics(rows: Array) -> Array:
    """Symmetric Q (n, 3, 3) under which the rows (n, views, 2, 3) of each view are orthogonal and equally long."""
    across = rows[:, :, 0] + 1j * rows[:, :, 1]
    across /= np.linalg.norm(across, axis=-1, keepdims=True)
    i, j = np.triu_indices(3)
    terms = across[..., i] * across[..., j] * np.where(i == j, 1, 2)
    metrics = np.empty((len(rows), 3, 3))
    metrics[:, i, j] = metrics[:, j, i] = np.linalg.svd(np.hstack([terms.real, terms.imag]), full_matrices=False)[2][
        :, -1
    ]
    return np.asarray(metrics * np.sign(np.trace(metrics, axis1=1, axis2=2))[:, None, None])

"""The search that starts from a given detection, in place of retrieval and an estimator."""

from collections.abc import Callable, Iterator

import numpy as np

from recog.arrays import Array
from recog.errors import InputError
from recog.geometry.pose import rotation_angle
from recog.geometry.viewport import Viewport
from recog.points.fits import PointFit
from recog.points.verification import PointVerifier
from recog.protocols import Hits, Query
from recog.refine.point_matching import PointAlignment, project
from recog.refine.point_poses import ball_about, depth_reversed, projection_of
from recog.results import Detection
from recog.retrieve.corner_votes import CornerQuery
from recog.retrieve.named_points import named_query
from recog.retrieve.nearby_points import nearby_correspondences
from recog.retrieve.point_aspects import Form
from recog.retrieve.point_correspondences import ScenePoints
from recog.retrieve.point_detection import bare_corners, described_corners
from recog.retrieve.unordered_points import unordered_points
from recog.retrieve.view_algebra import FLAT, is_spread
from recog.scene import Scene


def refined_fits(
    verifier: PointVerifier, retrieve: Callable[[Query], Hits], scene: Scene, model: int, start: Detection
) -> list[PointFit]:
    """The fits of the best view that `start` leads to. `retrieve` answers among this model's codes only."""
    if scene.points is None and scene.photograph is None:
        raise InputError(f"{start.model} is a point model, so it needs a list of points or a photograph")
    grown, views = list[PointAlignment](), _starting_views(verifier, model, start)
    for points, aspects in _scene_points(verifier, retrieve, scene, list(views)):
        for aspect in aspects:
            model_points = verifier.aspects.points[verifier.aspects.run(aspect, points.kind == "corners")]
            for projection in views[aspect]:
                pairs = nearby_correspondences(verifier.aspects, aspect, points, project(projection, model_points))
                grown += [
                    verifier.grown(pairs, row, start.estimator or "initial", projection.copy())
                    for row in range(len(pairs.aspect))
                ]
    fits = verifier.fits(max(grown, key=verifier.log_odds)) if grown else []
    return sorted(fits, key=lambda fit: (-fit.log_odds, _degrees_from(start, fit)))


def _degrees_from(start: Detection, fit: PointFit) -> float:
    """Of a pose and its depth-reversed twin, which tie, the one nearer the start comes first."""
    return float(rotation_angle(start.pose.rotation, fit.pose.rotation)) if start.pose and fit.pose else 0.0


def _starting_views(verifier: PointVerifier, model: int, start: Detection) -> dict[int, list[Array]]:
    """The projections (3, 4) that the start stands for, by aspect."""
    aspects = verifier.aspects
    own = np.flatnonzero(aspects.model == model).tolist()
    named = [aspect for aspect in own if start.aspect in (None, aspects.legend(aspect).name)]
    if not named:
        raise InputError(f"{start.model} has no aspect {start.aspect!r}")
    views = {aspect: _from_pose(verifier, aspect, start) or _from_points(verifier, aspect, start) for aspect in named}
    if not any(views.values()):
        needs = "`points` that place three of its landmarks, not on a line"
        posed = (aspects.form[named] != Form.LINEAR).any()
        raise InputError(f"a start for {start.model} needs {'a pose, or ' if posed else ''}{needs}")
    return {aspect: each for aspect, each in views.items() if each}


def _from_pose(verifier: PointVerifier, aspect: int, start: Detection) -> list[Array]:
    """Reference views leave depth's sign open, so a pose of such a model may be meant for its mirror image."""
    form, camera = verifier.aspects.form[aspect], verifier.camera_for(aspect)
    if start.pose is None or form == Form.LINEAR:
        return []
    if form == Form.RIGID and start.pose.scale is None:
        raise InputError(f"{start.model} is made from views, so its pose needs a scale and an origin")
    Viewport.about(start.pose, ball_about(verifier.aspects.landmarks_of(aspect)), camera)  # refuses an unfit pose
    poses = [start.pose, depth_reversed(start.pose)] if form == Form.RIGID else [start.pose]
    return [projection_of(pose, camera) for pose in poses]


def _from_points(verifier: PointVerifier, aspect: int, start: Detection) -> list[Array]:
    """The affine view that best puts the landmarks where the start has them."""
    given, names = start.points or {}, verifier.aspects.legend(aspect).points
    rows = [row for row, name in enumerate(names) if name in given and np.isfinite(given[name]).all()]
    model = verifier.aspects.landmarks_of(aspect)[rows]
    pixels = np.array([given[names[row]] for row in rows], float)
    if not (is_spread(model) and is_spread(pixels)):
        return []
    places = verifier.lens.undistort(pixels)
    linear = np.linalg.lstsq(model - model.mean(0), places - places.mean(0), rcond=FLAT)[0]
    return [np.vstack([np.c_[linear.T, places.mean(0) - model.mean(0) @ linear], (0, 0, 0, 1)])]


def _scene_points(
    verifier: PointVerifier, retrieve: Callable[[Query], Hits], scene: Scene, wanted: list[int]
) -> Iterator[tuple[ScenePoints, list[int]]]:
    """What the scene offers, each with those of the wanted aspects that can match it."""
    aspects, lens = verifier.aspects, verifier.lens
    if scene.points is not None:
        points, allowed = lens.undistort(scene.points), np.isin(np.arange(len(aspects.model)), wanted)
        named = named_query(aspects, allowed, points, scene.point_names) if scene.point_names else None
        if listed := named.known.scene if named else unordered_points(points, lens.pinhole):
            yield listed, wanted
    elif scene.photograph is not None:
        if with_corners := [aspect for aspect in wanted if aspects.has_corners[aspect]]:
            found, points = described_corners(scene.photograph, lens)
            if len(points):
                query = CornerQuery.of(aspects, len(with_corners), found, points)
                yield query.read(retrieve(query)).scene, with_corners
        if bare := [aspect for aspect in wanted if not aspects.has_corners[aspect]]:
            points = bare_corners(scene.photograph, lens, int(aspects.landmarks[bare].max()))
            if corners := unordered_points(points, lens.pinhole):
                yield corners, bare

"""The fits of point models, as the core selects from them."""

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.fits import Fit, Support
from recog.geometry.camera import Camera
from recog.geometry.pose import Pose
from recog.refine.point_matching import PointAlignment
from recog.refine.point_poses import pose_covariance
from recog.results import Detection
from recog.retrieve.point_aspects import Legend


@attrs.define(eq=False, kw_only=True)
class PointFit(Fit):
    """`landmarks` (p, 2) are the aspect's, in pixels. `listed` says that the sites are rows of the user's own list.

    `camera` is that of the alignment's scene coordinates, if its pose has a translation.
    """

    alignment: PointAlignment
    legend: Legend
    landmarks: Array
    listed: bool
    camera: Camera | None = None

    @property
    def pose(self) -> Pose | None:
        return self.alignment.pose

    @property
    def centre(self) -> Array:
        return np.asarray(self.alignment.points.mean(0))

    def covariance(self) -> Array | None:
        pose, camera = self.pose, self.camera
        if pose is None or pose.translation is None or camera is None:
            return None
        return pose_covariance(*self.alignment.pairs, pose, camera)

    def detection(self, score: float, lost: Array | None = None) -> Detection:
        alignment, legend, view = self.alignment, self.legend, self.landmarks
        kept = slice(None) if lost is None else ~lost
        inliers, sites, projection = alignment.inliers[kept].tolist(), alignment.sites[kept], alignment.projection
        linear = legend.weights is not None and not projection[2, :3].any()
        return Detection(
            self.model.name,
            score,
            alignment.estimator,
            alignment.pose,
            box=(*view.min(0).tolist(), *np.ptp(view, axis=0).tolist()),
            visible=None if alignment.scene.kind == "corners" else len(inliers) / len(view),
            points=dict(zip(legend.points, map(tuple, view.tolist()), strict=True)),
            matches=dict(zip((legend.points[i] for i in inliers), sites.tolist(), strict=True))
            if self.listed
            else None,
            aspect=legend.name or None,
            basis=tuple(legend.basis) if linear and legend.basis else None,
            coefficients=projection[:2] / projection[2, 3] @ np.array(legend.weights).T if linear else None,
            instance=self.instance,
        )


def support_of(alignment: PointAlignment) -> Support:
    """Its inliers. A scene has one list of points, named or not or a photograph's bare corners, and one set of corners
    with codes."""
    sites, gains = alignment.sites, alignment.gain[alignment.match >= 0]
    if alignment.scene.kind != "corners":
        return Support("points", sites, gains)
    return Support("corners", sites, gains, _hidden_sites(alignment))


def _hidden_sites(alignment: PointAlignment) -> Array:
    """An object in a photograph hides what is behind it, so all the corners among its inliers are its own."""
    hull = cv2.convexHull(alignment.pairs[1].astype(np.float32))[:, 0].astype(float)
    inward = (np.roll(hull, -1, 0) - hull) @ ((0, 1), (-1, 0))
    inside = (inward @ alignment.scene.table[:, :2].T >= (inward * hull).sum(1, keepdims=True)).all(0)
    return np.asarray(alignment.scene.sites[inside])

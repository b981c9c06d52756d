"""What point estimators are given."""

import attrs

from recog.arrays import Array
from recog.geometry.camera import Camera
from recog.protocols import Candidates


@attrs.frozen(eq=False)
class PointCandidates(Candidates):
    """Model points, each paired with the scene point that it may be. Most candidates are wrong, and some pairs too.

    An estimator returns matrices that take model coordinates [X, 1] to scene coordinates: (2, 4) for an affine
    view, or (3, 4) for a perspective one. For one candidate at a time:

        def estimate_one(self, candidates, row):
            model, scene = candidates.pairs(row)
            return np.linalg.lstsq(np.c_[model, np.ones(len(model))], scene, rcond=None)[0].T

    Scene coordinates are pixels, with any lens distortion undone. Model coordinates are the file's own for 3-D
    points; reference views give x and y as in the first view, about the centroid, and a depth. A candidate has three
    pairs or more, and its model points may be coplanar. In a batch, rows are padded at the end to k pairs.

    A model's arrays hold its `points` (p, 3), aspect after aspect; `aspect_points(model)` splits them.

    Attributes:
        aspect: The aspect (n,) of each candidate, numbered within its model.
        point: The number (n, k) of each model point within its aspect; -1 in the padding.
        model_points: Their model coordinates (n, k, 3); 0 in the padding.
        scene_points: The scene coordinates (n, k, 2) paired with them; 0 in the padding.
        euclidean: Whether (n,) the model coordinates are the object's true shape, as 3-D points are. Views fix it
            only up to a reversal of depth, or up to a linear map.
        camera: The scene's camera, without distortion, if it is known.
    """

    aspect: Array
    point: Array
    model_points: Array
    scene_points: Array
    euclidean: Array
    camera: Camera | None = None

    @property
    def used(self) -> Array:
        """False (n, k) in the padding."""
        return self.point >= 0

    def pairs(self, row: int) -> tuple[Array, Array]:
        """One candidate's model points (k, 3) and scene points (k, 2), without padding."""
        used = self.point[row] >= 0
        return self.model_points[row, used], self.scene_points[row, used]

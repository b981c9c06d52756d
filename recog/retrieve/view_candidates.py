"""What silhouette estimators are given."""

import attrs

from recog.arrays import Array
from recog.protocols import Candidates


@attrs.frozen(eq=False)
class SilhouetteCandidates(Candidates):
    """Stored views that resemble a scene's outline, or a part of it.

    Model coordinates are centred and scaled into the unit ball. Scene coordinates are centred on the silhouette's
    centroid, with its radius of gyration as the unit; with a camera, they lie in a virtual camera aimed at it.
    For templates in a photograph they are those of the whole canvas, `whole` is False, and there is no outline.
    An estimator returns weak-perspective matrices [scale * rotation[:2] | origin] between the two.

    A model's arrays have a row for each stored view: `rotations` (v, 3, 3); `nearness` (v,), its radius over its
    distance; and `frames` (v, 3), the silhouette's centroid x, y and radius of gyration in that view.
    `view_moments(model)` gives their moments.

    Attributes:
        view: The stored view (n,) of each candidate.
        rotation: That view's rotation (n, 3, 3).
        gain, shift: Complex numbers (n,) that lay the view on the scene: x + iy becomes gain * (x + iy) + shift.
            For a whole outline, the angle of `gain` is the roll that best aligns the phases of the moments.
        whole: False where only a fragment of the outline matched, so that moments mean little.
        moments: The scene's complex Zernike moments, with the repetitions `REPETITIONS`.
        outline: Points on the scene's outline and their outward normals: rows x, y, nx, ny (4, m).
    """

    view: Array
    rotation: Array
    gain: Array
    shift: Array
    whole: bool
    moments: Array
    outline: Array

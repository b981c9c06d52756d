"""Each term of the Gauss-Newton, alone, leads from a nearby pose to the true one."""

import numpy as np
import pytest

from recog.outlines.crop import Crop
from recog.outlines.instances import instance_outline
from recog.pictures import cropped
from recog.refine.contour import ContourTerm, Truncation
from recog.refine.gauss_newton import Stiffness, minimise
from recog.refine.lines import LineTerm
from recog.refine.shading import ShadingTerm
from recog.results import Detection
from recog.silhouettes.photographs.viewing import Viewer
from recog.silhouettes.verification import exact_loss


@pytest.mark.parametrize("term", ["contour", "outer edges", "inner edges", "regions", "shading"])
def test_a_term_alone_finds_the_pose(studio, library, term):
    pose, models = studio.pose("bracket", radius=90), library.shelves["silhouettes"]
    picture, (mask,) = studio.shoot([("bracket", pose)], background="plain")
    outline = instance_outline(cropped(mask)[0], studio.size, studio.camera)
    crop, viewport, ball = Crop.of(picture, outline, ()), outline.viewport, library["bracket"].arrays["ball"][0]
    poses, spread = viewport.row(pose, ball)[None], viewport.spread
    poses[0, 9:12] += np.array([0.03 * poses[0, 9], 1.5 * crop.pixel, -crop.pixel])

    def error():
        return studio.pixels_off(Detection("bracket", pose=viewport.pose(poses[0], ball)), pose)

    before = error()
    for _ in range(3):
        views = Viewer(models).exact(np.array([models.names.index("bracket")]), poses, spread, crop.grid[2], crop.pixel)
        weights = (float(term == each) for each in ("outer edges", "inner edges", "regions"))
        terms = {
            "contour": ContourTerm(outline.fine, views, spread, exact_loss(outline, Truncation(5, 5, 5, 5))),
            "shading": ShadingTerm(crop, views, spread, 1.0),
        }
        minimise(
            poses, [terms.get(term, LineTerm(crop, views, spread, 5 * crop.pixel, *weights))], spread, Stiffness(), 5
        )
    assert before > 3.5
    assert error() < before * (0.75 if term == "inner edges" else 0.5)  # those few lines do not fix the whole pose

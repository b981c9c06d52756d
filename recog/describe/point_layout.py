"""What a library holds of a point model, and how it is read. Every later release must read it.

Arrays, with a row for each point, aspect or code:
    points (p, 3): Model coordinates. An aspect's landmarks come first, then the corners of its photographs.
    probes (p, 24): For a landmark, the rows of the nearest landmarks.
    aspects (a, 4): First row, number of landmarks, number of points, and `Form`.
    ranges (a, 4, 2), to_parameters (a, 4, 4): Of the preconditioned basis; the second takes a projection's rows to
        its parameters.
    legend: UTF-8 JSON, a `Legend` for each aspect.
    rigid (g, 6), linear (g, 7): For each code in that index, the rows of its points and its packed direction.
    appearance (g, 6): For each code in that index, its point's row and its view; then, as complex numbers in the
        corner's own frame, the way to the centre of that view's corners, and their radius along the view's x axis.
"""

import numpy as np

from recog.arrays import Array
from recog.models import Model


def aspect_points(model: Model) -> list[Array]:
    """The model coordinates (p, 3) of each aspect of a point model."""
    return np.split(model.arrays["points"], model.arrays["aspects"][1:, 0])

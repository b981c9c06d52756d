"""Points whose names say which model point each is: no retrieval."""

import attrs
import numpy as np

from recog.arrays import Array
from recog.protocols import Hits
from recog.retrieve.point_aspects import Aspects
from recog.retrieve.point_correspondences import LEAST_CORRESPONDENCES, Correspondences, PointQuery, ScenePoints


@attrs.frozen(eq=False, kw_only=True)
class NamedQuery(PointQuery):
    """It asks no index."""

    known: Correspondences

    def correspondences(self, hits: Hits) -> Correspondences:
        return self.known


def named_query(aspects: Aspects, allowed: Array, points: Array, names: tuple[str, ...]) -> NamedQuery | None:
    """A candidate for every `allowed` aspect that shares enough names with the scene; None if there is none."""
    nowhere = np.empty(0, int)
    known = [aspects.by_name.get(name, nowhere) for name in names]
    labels, rows = np.concatenate(known), np.repeat(np.arange(len(names)), list(map(len, known)))
    order = np.lexsort((points[rows, 0], labels))
    labels, rows = labels[order], rows[order]
    area = 2 * np.pi * points.var(0).sum()  # of the disc that the points would fill evenly
    if not area > 0:
        return None
    scene = ScenePoints(np.c_[points[rows], np.full(len(rows), -np.log(area))], rows, labels, "named")
    first, end = labels.searchsorted([aspects.start, aspects.start + aspects.landmarks])
    sharing = np.flatnonzero((end - first >= LEAST_CORRESPONDENCES) & allowed)
    groups = [(a, labels[first[a] : end[a]] - aspects.start[a], np.arange(first[a], end[a])) for a in sharing.tolist()]
    if not groups:
        return None
    return NamedQuery(index=None, codes=np.empty((0, 0), np.float32), known=Correspondences.of(scene, groups))

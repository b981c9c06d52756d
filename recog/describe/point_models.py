"""From reference views or 3-D points to what a library holds."""

import json
from collections import defaultdict

import attrs
import numpy as np
from scipy.spatial import KDTree

from recog.arrays import Array
from recog.describe.point_photographs import Corners, matched_landmarks, placed_corners
from recog.describe.point_shape import Shape, in_frame_of, require_spread, shape_of
from recog.errors import InputError
from recog.protocols import Description
from recog.retrieve.point_aspects import APPEARANCE, Form, Legend
from recog.retrieve.point_groups import LINEAR, RIGID, model_groups
from recog.retrieve.point_screening import PROBES
from recog.retrieve.view_algebra import homogeneous, parameter_ranges, preconditioner
from recog.sources import Aspect, PointCloud, ReferenceViews

MAX_MODEL_POINTS = 65_535  # groups hold rows in two bytes
_ROUNDING = 1e-5  # columns that are independent by less add only their rounding errors
_BASIS_SLACK = 0.05  # of each coordinate's spread
_MOST_SEARCHED = 2000  # in an aspect: the neighbours of more change too fast with the view
_NAMES_SHOWN = 5
_FORMS = {Form.LINEAR: "linear", Form.RIGID: "rigid", Form.EUCLIDEAN: "3-D"}


@attrs.frozen(eq=False)
class _Part:
    """One aspect. `searchable` says that a list of points may be expected to hold its landmarks."""

    landmarks: Array
    form: Form
    legend: Legend
    searchable: bool = True
    corners: Corners | None = None
    notes: tuple[str, ...] = ()

    @property
    def form_name(self) -> str:
        return "planar" if self.form == Form.LINEAR and not self.landmarks[:, 2].any() else _FORMS[self.form]


def describe(source: ReferenceViews | PointCloud) -> Description:
    """The arrays that `describe.point_layout` lists, and the codes of each index."""
    if isinstance(source, PointCloud):
        require_spread(source.points)
        parts = [_Part(source.points, Form.EUCLIDEAN, Legend("", list(source.point_names)))]
    else:
        parts = _from_aspects(source.aspects)
    arrays, codes, notes, start = defaultdict(list), defaultdict(list), [], 0
    for part in parts:
        points = part.landmarks if part.corners is None else np.r_[part.landmarks, part.corners.points]
        if start + len(points) > MAX_MODEL_POINTS:
            raise InputError(f"has more than {MAX_MODEL_POINTS:,} points, the limit for one model")
        basis = homogeneous(points) @ preconditioner(homogeneous(points))
        arrays["points"].append(points)
        arrays["aspects"].append(np.array([[start, len(part.landmarks), len(points), part.form]], np.int32))
        arrays["ranges"].append([parameter_ranges(basis)])
        arrays["to_parameters"].append([np.linalg.lstsq(basis, homogeneous(points), rcond=None)[0]])
        distinct = np.sort(np.unique(part.landmarks, axis=0, return_index=True)[1])
        arrays["probes"].append((start + _probes(points, distinct)).astype(np.uint16))
        said = list(part.notes)
        grouping = LINEAR if part.form == Form.LINEAR else RIGID
        if part.searchable and grouping.size <= len(distinct) <= _MOST_SEARCHED:
            group_codes, groups = model_groups(points[distinct], grouping)
            groups[:, :-1] = start + distinct[groups[:, :-1]]
            arrays[grouping.index].append(groups.astype(np.uint16))
            codes[grouping.index].append(group_codes)
        elif part.corners is None:
            reach = f"a search needs {grouping.size} to {_MOST_SEARCHED:,} distinct points, not {len(distinct):,}"
            said.append(f"{reach}, so scenes must name their points")
        if part.corners is not None:
            arrays[APPEARANCE].append(part.corners.rows(start + len(part.landmarks)))
            codes[APPEARANCE].append(part.corners.codes)
        notes += [_about(part.legend.name, note) for note in said]
        start += len(points)
    stored = {name: np.concatenate(rows) for name, rows in arrays.items()}
    stored["legend"] = np.frombuffer(json.dumps([attrs.asdict(part.legend) for part in parts]).encode(), np.uint8)
    info = {
        "aspects": len(parts),
        "points": sum(len(part.landmarks) for part in parts),
        "form": ", ".join(dict.fromkeys(part.form_name for part in parts)),
    }
    return Description(stored, {name: np.concatenate(rows) for name, rows in codes.items()}, info, tuple(notes))


def _about(aspect: str, message: str) -> str:
    return f"aspect {aspect!r}: {message}" if aspect else message


def _from_aspects(aspects: tuple[Aspect, ...]) -> list[_Part]:
    parts: list[_Part] = []
    known: dict[str, Array] = {}  # landmarks in the frame of the first aspect whose shape is rigid
    for aspect in aspects:
        try:
            parts.append(_from_views(aspect, known))
        except InputError as error:
            raise InputError(_about(aspect.name, str(error))) from None
    return parts


def _from_views(aspect: Aspect, known: dict[str, Array]) -> _Part:
    given = bool(aspect.points.size)
    views = aspect.points if given else matched_landmarks(aspect.photographs, aspect.view_names)
    names = np.array(aspect.point_names if given else range(views.shape[1])).astype(str)
    shape, placed = shape_of(views)
    notes = []
    if not placed.all():
        lost = names[~placed]
        listed = ", ".join(lost[:_NAMES_SHOWN]) + (", ..." if len(lost) > _NAMES_SHOWN else "")
        notes.append(f"left out {len(lost)} of the points, whose depth needs a second view: {listed}")
    if len(views) > 1 and not shape.points[:, 2].any():
        notes.append("the views show no parallax, so the model is planar")
    views, legend = views[:, placed], Legend(aspect.name, names[placed].tolist())
    if given and shape.form == Form.RIGID:
        shared = [row for row, name in enumerate(legend.points) if name in known]
        joined = in_frame_of(shape, shared, np.array([known[legend.points[row]] for row in shared])) if known else shape
        if joined is None:
            notes.append("shares too few points with earlier aspects, so its rotations are from its own first view")
        else:
            shape = joined
            known.update(zip(legend.points, shape.points, strict=True))
    if given:
        shape, legend = _with_basis(shape, legend, views, aspect.view_names)
    return _Part(
        shape.points, shape.form, legend, given, placed_corners(aspect.photographs, views, shape), tuple(notes)
    )


def _with_basis(shape: Shape, legend: Legend, views: Array, view_names: tuple[str, ...]) -> tuple[Shape, Legend]:
    """Makes the model coordinates an exact combination of the columns that have no gaps, if those nearly give them."""
    whole = np.flatnonzero(np.isfinite(views).all((1, 2)))
    table = views[whole].transpose(1, 0, 2).reshape(views.shape[1], 2 * len(whole))
    linear = np.linalg.lstsq(table - table.mean(0), shape.points, _ROUNDING)[0]
    shift = shape.points.mean(0) - table.mean(0) @ linear
    weights, points = np.block([[linear, np.zeros((len(linear), 1))], [shift, 1]]), table @ linear + shift
    if np.any((points - shape.points).std(0) > _BASIS_SLACK * shape.points.std(0)):
        return shape, legend
    columns = [f"{view_names[view]}.{axis}" for view in whole for axis in "xy"]
    return attrs.evolve(shape, points=points), attrs.evolve(legend, basis=[*columns, "1"], weights=weights.tolist())


def _probes(points: Array, distinct: Array) -> Array:
    """For each point, the nearest others among the `distinct`; itself, where they run out."""
    near = KDTree(points[distinct]).query(points, PROBES + 1)[1][:, 1:]
    return np.where(near < len(distinct), distinct[near % len(distinct)], np.arange(len(points))[:, None])

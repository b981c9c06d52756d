"""The search of a photograph that has no masks.

The outlines of its likeliest regions retrieve views from the index, and templates are matched about many more.
Estimators pose what both find, and the photograph verifies. A second pass looks at what the sure objects have left.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.describe.layout import is_mesh
from recog.fits import Fit, Support
from recog.geometry import rows
from recog.outlines.instances import instance_outline
from recog.outlines.outline import Outline
from recog.outlines.pieces import Pieces
from recog.outlines.touching import filled
from recog.pictures.canvas import Area, Canvas
from recog.pictures.margins import inset_picture
from recog.proposals.places import Survey
from recog.protocols import Hits, Hypotheses, Query
from recog.results import Trial
from recog.retrieve.moments import REPETITIONS, magnitude_codes, outline_moments
from recog.retrieve.view_candidates import SilhouetteCandidates
from recog.retrieve.views import WHOLE, PlacedViews
from recog.scene import Box, Region, Scene
from recog.score.unmasked import UNMASKED
from recog.silhouettes.fits import MeshFit
from recog.silhouettes.photographs.cascade import Judge
from recog.silhouettes.photographs.scanning import Pass, Scanner
from recog.silhouettes.photographs.sweep import SITE_GRID, Quotas, Sweep, site_size
from recog.silhouettes.stages import Stages

_WORKING_PIXELS, _BOX_PIXELS = 640 * 480, 200 * 200  # to which a picture, or the surroundings of a box, are shrunk
_BOX_MARGIN = 0.5  # of its longer side
_LARGEST_PLAIN = 12  # pieces of a plain background's segmentation that are places
_OUTLINES, _LEAST_ODDS = 10, -3.0  # so many of the likeliest regions retrieve views, if they are this likely
_NEIGHBOURS, _VIEWS = 300, 40  # for each outline
_MOST_MODELS = 64  # of a larger library, only those that the outlines retrieve most are tried
_WHOLE = (Pass(360, 3600), Quotas(320, 18, 32, 9)), (Pass(280, 2400), Quotas(240, 12, 20, 5))
_BOXED = ((Pass(110, 1300), Quotas(150, 7, 6, 2)),)
_LEAST_EFFORT = 0.5  # of that, for a small picture


@attrs.frozen(eq=False, kw_only=True)
class _SweepQuery(Query):
    """Either an `outline` in the pixels of the sweep's canvas, or the `views` that templates have placed on it."""

    sweep: Sweep
    outline: Outline | None = None
    moments: Array
    views: PlacedViews | None = None


@attrs.frozen(eq=False)
class _SweepCandidates(SilhouetteCandidates):
    query: _SweepQuery


class UnmaskedSearch:
    """Implements `Search`. `plain` are the regions that stand out from a plain background."""

    def __init__(self, scene: Scene, stages: Stages, plain: Sequence[Region] = (), judge: Judge | None = None) -> None:
        assert scene.photograph is not None
        self._scene, self._photograph, self._stages = scene, scene.photograph, stages
        self._plain, self._judge = plain, judge
        self._votes: dict[int, float] = defaultdict(float)
        self._fits: list[Fit] = []

    def queries(self) -> Iterator[Query]:
        scene, stages = self._scene, self._stages
        for box in scene.boxes:
            models = (
                stages.surfaces
                if (label := stages.labelled(box.label)) is None
                else np.intersect1d(label, stages.surfaces)
            )
            if len(models):
                yield from self._swept(Survey.of(canvas_about(box, scene)), box, models)
        if not scene.masked:
            canvas = Canvas.of(self._photograph, scene.camera, self._searched_area(), _WORKING_PIXELS)
            names = np.array(stages.models.names)[stages.surfaces]
            models = stages.surfaces if scene.targets is None else stages.surfaces[np.isin(names, list(scene.targets))]
            yield from self._swept(Survey.of(canvas, list(self._plain_masks(canvas))), None, models)

    def candidates(self, query: _SweepQuery, hits: Hits) -> SilhouetteCandidates:
        models, outline = self._stages.models, query.outline
        if outline is None:
            assert query.views is not None
            return _SweepCandidates(models, *query.views, False, query.moments, np.empty((4, 0), np.float32), query)
        views = self._stages.free_retriever.whole(hits, query.moments, outline.viewport, _VIEWS)
        for rank, model in enumerate(views.model.tolist()):
            self._votes[model] += 1 / (rank + 1)
        return _SweepCandidates(models, *views, True, query.moments, outline.fine, query)

    def verify(self, candidates: _SweepCandidates, proposals: Mapping[str, Hypotheses]) -> None:
        """Only gathers: the cascade takes all the rounds of a pass at once."""
        sweep, outline = candidates.query.sweep, candidates.query.outline
        for name, each in proposals.items():
            projections = each.projection if outline is None else _on_canvas(each.projection, outline, sweep.canvas)
            sweep.propose(
                candidates.model[each.candidate], name, rows.from_projections(projections, sweep.canvas.viewport.spread)
            )

    def detections(self) -> list[Fit]:
        return self._fits

    def rejected(self) -> list[Trial]:
        return []

    def begin(self, survey: Survey, box: Box | None) -> Sweep:
        return Sweep(self._stages, survey, box, box is None and self._scene.targets is not None, self._judge)

    def _swept(self, survey: Survey, box: Box | None, models: Array) -> Iterator[Query]:
        targets, sweep = self._scene.targets if box is None else None, self.begin(survey, box)
        self._votes.clear()
        if box is None or len(models) > _MOST_MODELS:
            yield from self._outline_queries(sweep, models)
        if len(models) > _MOST_MODELS:
            models = np.sort(sorted(self._votes, key=lambda model: -self._votes[model])[:_MOST_MODELS]).astype(int)
        scanner, nothing = Scanner(sweep), np.zeros(len(REPETITIONS), complex)
        share = 1 if box else min(max(1.5 * sweep.claimed.size / _WORKING_PIXELS, _LEAST_EFFORT), 1)
        for effort, quotas in _WHOLE if box is None else _BOXED:
            if targets is not None:
                names = self._stages.models.names
                models = models[[sweep.settled.count(model) < targets[names[model]] for model in models.tolist()]]
            if placed := list(scanner.scan(models, Pass(*(round(share * each) for each in effort)))):
                views = PlacedViews(*map(np.concatenate, zip(*placed, strict=True)))
                yield _SweepQuery(index=None, codes=np.empty((0, 0)), sweep=sweep, moments=nothing, views=views)
            sweep.verify(quotas.times(share), models)
        self._fits += sweep.fits(self._photograph)

    def _outline_queries(self, sweep: Sweep, models: Array) -> Iterator[Query]:
        places, only = sweep.survey.likeliest, None if len(models) == len(self._stages.models) else models
        for members in places.sets[: max(np.count_nonzero(places.odds[:_OUTLINES] > _LEAST_ODDS), 1)]:
            if outline := instance_outline(sweep.survey.proposals.region(members > 0), None, None):
                moments = outline_moments(outline.points, outline.starts, 0.0, 0.0, 1.0)
                codes = magnitude_codes(moments)[None]
                yield _SweepQuery(WHOLE, codes, _NEIGHBOURS, models=only, sweep=sweep, outline=outline, moments=moments)

    def _plain_masks(self, canvas: Canvas) -> Iterator[Array]:
        for region in self._plain:
            pieces = Pieces(region)
            for piece in pieces.by_size[:_LARGEST_PLAIN]:
                part = filled(pieces.joined(pieces.with_holes([piece]))[0])
                sources = canvas.sources - np.array([part.x, part.y], np.float32)
                yield cv2.remap(part.mask.view(np.uint8), sources, None, cv2.INTER_NEAREST) > 0

    def _searched_area(self) -> Area:
        """The picture within any margin; or the region wanted, with room for objects whose centre is just inside."""
        width, height = self._photograph.shape[1::-1]
        if region := self._stages.options.region:
            room = max(region[2:]) / 2
            left, top = max(region[0] - room, 0), max(region[1] - room, 0)
            return (
                left,
                top,
                min(region[0] + region[2] + room, width) - left,
                min(region[1] + region[3] + room, height) - top,
            )
        inset = inset_picture(self._photograph)
        return inset.box if inset and not inset.two_values else (0, 0, width, height)


def canvas_about(box: Box, scene: Scene) -> Canvas:
    assert scene.photograph is not None
    margin = _BOX_MARGIN * max(box.width, box.height) + 4
    area = box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin
    return Canvas.of(scene.photograph, scene.camera, area, _BOX_PIXELS)


def beside_meshes(fits: Sequence[Fit], size: tuple[int, int]) -> list[Fit]:
    """Of fits on the outlines of a plain background, those of posed views, competing with meshes for their pixels."""
    kept = []
    for fit in fits:
        if isinstance(fit, MeshFit) and not is_mesh(fit.model) and isinstance(outline := fit.support.source, Outline):
            points = np.rint(outline.viewport.pixels(outline.points) / site_size(size)).astype(np.int32)
            sites = cv2.fillPoly(np.zeros(SITE_GRID, np.uint8), np.split(points, outline.starts[1:-1]), 1)
            kept.append(attrs.evolve(fit, support=Support(UNMASKED, np.flatnonzero(sites))))
    return list(kept)


def _on_canvas(projections: Array, outline: Outline, canvas: Canvas) -> Array:
    """Matrices into an outline's scene coordinates, as matrices (n, 2, 4) into those of the canvas that it lies on."""
    depths = projections[:, 2:, 3:] if projections.shape[1] == 3 else 1
    moved = projections[:, :2] / depths * (outline.viewport.radius / canvas.resolution)
    moved[..., 3] += canvas.corner + np.add(outline.viewport.centre, 0.5) / canvas.resolution
    return np.asarray(moved)

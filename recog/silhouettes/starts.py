"""Refining a pose that the user gives, on whatever the scene has: a mask, a photograph or both."""

from collections.abc import Sequence

import attrs
import cv2
import numpy as np

from recog.describe.layout import is_mesh
from recog.errors import InputError
from recog.fits import Fit, Support
from recog.geometry import rows
from recog.geometry.pose import Pose, rotation_angle
from recog.outlines import touching
from recog.outlines.instances import instance_outline, overlap, pixels_inside
from recog.outlines.outline import Outline
from recog.pictures import cropped
from recog.proposals.places import Survey
from recog.results import Detection
from recog.scene import Box, Region, Scene
from recog.silhouettes.fits import mask_fits
from recog.silhouettes.photographs.drawing import drawn_outline
from recog.silhouettes.photographs.fits import photo_fits
from recog.silhouettes.photographs.masked import masked_ranking
from recog.silhouettes.photographs.rounds import NEARBY
from recog.silhouettes.photographs.sweep import Quotas, Sweep
from recog.silhouettes.photographs.unmasked import canvas_about
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.rounds import ALONE
from recog.silhouettes.stages import Stages
from recog.silhouettes.verification import Alignment

_VAST = (2**14, 2**14)  # the size of a picture that has none
_RESTARTS = 60  # where there is no mask, the start is also tried after so many random moves
_MOVES = np.array([0.12, 0.12, 0.12, 0.04, 0.05, 0.05])  # their deviations: turn, log scale, and shift in radii
_NEARBY = Quotas(20, 0, 3, 1)
_ON_MODEL = 0.25  # of a piece lies under the start's silhouette, if it is the object's
_FARTHEST = 60.0  # degrees: a pose that has turned more is another answer, and no refinement
_TURNS = np.radians(10) * np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])  # the start is also tried turned by these


def refined_fits(scene: Scene, stages: Stages, number: int, start: Detection) -> list[Fit]:
    """At most one."""
    model, regions = stages.models[number], scene.regions
    if start.pose is None:
        raise InputError(f"the start for {model.name} has no pose")
    if not (drawn := drawn_outline(model, start.pose, scene.camera)):
        return []
    if scene.photograph is not None and not regions:
        return _on_photograph(scene, stages, number, start, drawn)
    if not (under := _region_under(drawn, regions, start.instance, scene.size or _VAST)):
        return []
    region, part = under
    if not (outline := instance_outline(part, scene.size, scene.camera)):
        return []
    starts = _starts(stages, number, start, outline)
    if scene.photograph is not None and is_mesh(model):
        ranking = masked_ranking(outline, region, scene, stages)
        ranking.add(stages.photographs.matches(outline, ranking.crop, starts, (), NEARBY))
        fits = photo_fits(ranking, Support(outline), region.instance, stages.models, stages.options.refine)
    else:
        alone = Ranking(outline, region, np.array([number]))
        alone.add(stages.masks.aligned(outline, starts, ALONE, far=True))
        fits = mask_fits(alone, stages.models, stages.options.refine)
    return _nearest(fits, start.pose, Support((region, part.x, part.y)))


def _on_photograph(scene: Scene, stages: Stages, number: int, start: Detection, drawn: Outline) -> list[Fit]:
    """Poses about the start go through the cascade, on a canvas of their own."""
    assert scene.photograph is not None
    assert start.pose is not None
    pixels = drawn.viewport.pixels(drawn.points)
    canvas = canvas_about(Box(*pixels.min(0), *np.ptp(pixels, axis=0)), scene)
    if not canvas.inside.any():
        return []
    sweep, row = (
        Sweep(stages, Survey.of(canvas)),
        canvas.viewport.row(start.pose, stages.models[number].arrays["ball"][0]),
    )
    moves = np.random.default_rng(0).normal(0, _MOVES * np.r_[1, 1, 1, 1, [row[rows.SCALE]] * 2], (_RESTARTS, 6))
    poses = rows.moved(row, np.vstack([np.zeros(6), moves]))
    sweep.propose(np.full(len(poses), number), start.estimator or "initial", np.tile(row, (len(poses), 1)), poses)
    sweep.verify(_NEARBY)
    return _nearest(sweep.fits(scene.photograph), start.pose, None)


def _starts(stages: Stages, number: int, start: Detection, outline: Outline) -> list[Alignment]:
    assert start.pose is not None
    row = outline.viewport.row(start.pose, stages.models[number].arrays["ball"][0])
    turned = (np.r_[(cv2.Rodrigues(turn)[0] @ row[:9].reshape(3, 3)).ravel(), row[9:]] for turn in _TURNS)
    return [Alignment(number, start.estimator or "initial", pose, row) for pose in turned]


def _nearest(fits: list[Fit], start: Pose, support: Support | None) -> list[Fit]:
    """The best fit alone, since the start has chosen among the alternatives; of a mirror pair, the nearer."""
    fits = [fit for fit in fits if fit.pose and rotation_angle(fit.pose.rotation, start.rotation) < _FARTHEST]
    if not fits:
        return []
    best = max(fit.log_odds for fit in fits)
    fit = min(
        (fit for fit in fits if fit.log_odds >= best),
        key=lambda fit: float(rotation_angle(fit.pose.rotation, start.rotation)) if fit.pose else 0,
    )
    return [attrs.evolve(fit, support=support or fit.support)]


def _region_under(
    drawn: Outline, regions: Sequence[Region], instance: int | None, size: tuple[int, int]
) -> tuple[Region, Region] | None:
    """The mask that a silhouette covers most of, and those of its pieces that are one object."""
    model = pixels_inside(drawn, size)
    named = [region for region in regions if instance is not None and region.instance == instance]
    parts = [
        (region, part)
        for region in named or regions
        if (part := region if region.single else _pieces_under(region, model))
    ]
    best = max(parts, key=lambda each: overlap(each[1], model), default=None)
    return best if best and overlap(best[1], model) else None


def _pieces_under(region: Region, model: Region) -> Region | None:
    """The piece that shares most pixels with the model, and any that lie well on it."""
    count, labels = cv2.connectedComponents(region.mask.view(np.uint8))
    shared = np.bincount(labels[touching.split(region, model)[0].mask], minlength=count)
    kept = (shared > _ON_MODEL * np.bincount(labels.ravel())) | (shared == shared.max())
    return cropped(kept[labels], region.x, region.y)[0] if shared.any() else None

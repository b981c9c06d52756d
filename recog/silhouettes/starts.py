"""Refining a pose that the user gives, on whatever the scene has: a mask, a photograph or both."""

from collections.abc import Sequence

import attrs
import cv2
import numpy as np

from recog.describe.layout import is_mesh
from recog.errors import InputError
from recog.fits import Fit, Support
from recog.geometry.pose import Pose, rotation_angle
from recog.outlines import touching
from recog.outlines.instances import instance_outline
from recog.outlines.outline import Outline
from recog.pictures import cropped
from recog.results import Detection
from recog.scene import Box, Region, Scene
from recog.score.photographs import UNMASKED
from recog.silhouettes.fits import mask_fits
from recog.silhouettes.photographs.drawing import drawn_outline
from recog.silhouettes.photographs.fits import photo_fits
from recog.silhouettes.photographs.masked import masked_ranking
from recog.silhouettes.photographs.rounds import NEARBY
from recog.silhouettes.photographs.unmasked import Seed, UnmaskedSchedule
from recog.silhouettes.ranking import Ranking
from recog.silhouettes.rounds import ALONE
from recog.silhouettes.stages import Stages
from recog.silhouettes.verification import Alignment

_VAST = (2**14, 2**14)  # the size of a picture that has none
_SEEDS = 4  # region proposals that are tried where there is no mask
_OVERLAP_WEIGHT = 14.0  # of a proposal's intersection over union with the start's silhouette, against objectness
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
    photographed = scene.photograph is not None and is_mesh(model)
    if photographed and not regions:
        return _on_photograph(scene, stages, number, start, drawn)
    region, part = _region_under(drawn, regions, start.instance, scene.size or _VAST)
    if not region or not part or not (outline := instance_outline(part, scene.size, scene.camera)):
        return []
    starts = _starts(stages, number, start, outline)
    if photographed:
        ranking = masked_ranking(outline, region, scene, stages)
        ranking.add(stages.photographs.matches(outline, ranking.crop, starts, (), NEARBY))
        fits = photo_fits(ranking, Support(outline), region.instance, stages.models, stages.options.refine)
    else:
        alone = Ranking(outline, region, np.array([number]))
        alone.add(stages.masks.aligned(outline, starts, ALONE, far=True))
        fits = mask_fits(alone, stages.models, stages.options.refine)
    return _nearest(fits, start.pose, Support((region, part.x, part.y)))


def _on_photograph(scene: Scene, stages: Stages, number: int, start: Detection, drawn: Outline) -> list[Fit]:
    """The region proposals that the start overlaps most stand in for masks."""
    schedule, pixels = UnmaskedSchedule(scene, stages, ()), drawn.viewport.pixels(drawn.points)
    window = schedule.window_about(Box(*pixels.min(0), *np.ptp(pixels, axis=0)))
    shares, proposals = window.shares(drawn), window.proposals
    overlaps = window.overlaps(shares)
    chosen = proposals.distinct(np.argsort(-window.objectness - _OVERLAP_WEIGHT * overlaps), _SEEDS)
    sets = [(proposals.members[k], float(window.objectness[k])) for k in chosen if overlaps[k] > _ON_MODEL]
    for members, objectness in [*sets, (shares > 0.5, -np.inf)]:
        if members.any() and (outline := window.outline(members)):
            seed = Seed(members, outline, objectness)
            ranking = schedule.ranking(seed, np.array([number]), UNMASKED, window, None)
            starts = _starts(stages, number, start, outline)
            ranking.add(stages.photographs.matches(outline, ranking.crop, starts, (), NEARBY))
            judged = schedule.judge(ranking, seed, window, None) if ranking.matches else None
            schedule.judged += [judged] if judged else []
    assert start.pose is not None
    return _nearest(schedule.fits(), start.pose, None)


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
) -> tuple[Region | None, Region | None]:
    """The mask that a silhouette covers most of, and those of its pieces that are one object."""
    model = _pixels_inside(drawn, size)
    named = [region for region in regions if instance is not None and region.instance == instance]
    best, most = (None, None), 0.0  # type: tuple[tuple[Region | None, Region | None], float]
    for region in named or regions:
        part = region if region.single else _pieces_under(region, model)
        if part:
            shared = touching.split(part, model)[0].mask.sum()
            if (overlap := shared / (part.mask.sum() + model.mask.sum() - shared)) > most:
                best, most = (region, part), overlap
    return best


def _pieces_under(region: Region, model: Region) -> Region | None:
    """The piece that shares most pixels with the model, and any that lie well on it."""
    count, labels = cv2.connectedComponents(region.mask.view(np.uint8))
    shared = np.bincount(labels[touching.split(region, model)[0].mask], minlength=count)
    kept = (shared > _ON_MODEL * np.bincount(labels.ravel())) | (shared == shared.max())
    return cropped(kept[labels], region.x, region.y)[0] if shared.any() else None


def _pixels_inside(outline: Outline, size: tuple[int, int]) -> Region:
    """Within a picture of this size."""
    points = np.rint(outline.viewport.pixels(outline.points).clip(0, size)).astype(np.int32)
    x, y, width, height = cv2.boundingRect(points)
    loops = np.split(points, outline.starts[1:-1])
    return Region(cv2.fillPoly(np.zeros((height, width), np.uint8), loops, 1, offset=(-x, -y)).view(bool), x, y)

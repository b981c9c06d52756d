"""From scored fits to detections: priors, suppression, alternatives and the threshold, for every representation."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

import attrs

from recog.arrays import Array
from recog.core.priors import Priors, off_plane
from recog.core.suppression import Winner, box_overlap, suppress
from recog.core.world import in_world
from recog.fits import TIE, Fit
from recog.options import Options
from recog.results import Detection, Trial, score_of
from recog.scene import Box, Region, Scene

_MOST_POSES = 56  # further poses among the alternatives: enough to go around an axis, either way up
_MOST_TRIALS = 8  # of the fits that lost to one winner, in an explanation


class Selector:
    """Threads may share one."""

    def __init__(self, options: Options) -> None:
        self._options, self._priors = options, Priors(options)

    def select(self, fits: Sequence[Fit], scene: Scene) -> tuple[list[Detection], list[Trial]]:
        """The detections, best first, and if an explanation is wanted, what was turned down."""
        options, allowed, rejected = self._options, [], []
        detections: list[Detection] = []
        for fit in fits:
            if not (reason := self._objection(fit, scene)):
                allowed.append(fit)
            elif options.explain:
                rejected.append(Trial(_reported(fit, fit.log_odds), reason))
        left = dict(scene.targets or {})
        for winner in suppress(allowed) if scene.targets is None else _each_models_winners(allowed):
            shown = _reported(winner.fit, winner.log_odds, winner.lost)
            if scene.targets is not None:
                left[shown.model] -= 1
                reason = f"the targets list {scene.targets[shown.model]} of it" * (left[shown.model] < 0)
            elif shown.score < options.min_score:
                reason = f"its score is under {options.min_score:g}"
            elif len(detections) == options.max_instances:
                reason = f"only {options.max_instances} may be reported"
            else:
                reason = ""
            alternatives = _alternatives(winner) if options.explain or not reason else []
            if scene.camera and not reason and (covariance := winner.fit.covariance()) is not None:
                shown = attrs.evolve(shown, covariance=covariance)
            shown = self._placed(shown, winner.fit, scene)
            if alternatives:
                others = (self._placed(_reported(e, min(e.log_odds, winner.log_odds)), e, scene) for e in alternatives)
                shown = attrs.evolve(shown, alternatives=tuple(others))
            if not reason:
                detections.append(shown)
            elif options.explain:
                rejected.append(Trial(shown, winner.fit.flaw or reason))
            if options.explain:
                rejected += _losers(winner, alternatives)
        return detections, sorted(rejected, key=attrgetter("detection.score"), reverse=True)

    def _placed(self, detection: Detection, fit: Fit, scene: Scene) -> Detection:
        if scene.camera is None or scene.camera.rotation is None:
            return detection
        return in_world(detection, fit.model, scene.camera, self._options.resting)

    def _objection(self, fit: Fit, scene: Scene) -> str:
        """Why what the user knows rules out a fit, or ""."""
        if self._options.models is not None and fit.model.name not in self._options.models:
            return "it is none of the models asked for"
        if scene.targets is not None and fit.model.name not in scene.targets:
            return "it is none of the targets"
        places: list[Region | Box] = [*scene.regions, *scene.boxes]
        place = next((each for each in places if each.instance == fit.instance), None)
        if (label := place.label if place else scene.label) not in (None, fit.model.name):
            return f"it is said to be {label}"
        if not place and scene.masked and scene.points is None and scene.initial is None:
            return "it lies on none of the masks or boxes"
        if self._options.region is not None and not _is_within(fit, self._options.region, scene):
            return "its centre is outside the region"
        option = self._priors.objection(fit, scene.camera)
        if option == "resting":
            return off_plane(fit, scene.camera)
        return option and f"its {option} is not as the options say"


def instance_under(fit: Fit, regions: Sequence[Region]) -> int | None:
    """The instance whose box best agrees with a fit's, or the only one."""
    box = fit.detection(0).box
    if box is None:
        return regions[0].instance if len(regions) == 1 else None
    overlaps = [box_overlap(box, (region.x, region.y, *region.mask.shape[::-1])) for region in regions]
    return regions[overlaps.index(max(overlaps))].instance if any(overlaps) else None


def _is_within(fit: Fit, region: tuple[float, float, float, float], scene: Scene) -> bool:
    """Whether the model's centre is drawn in a box; without a pose that says, the middle of its own box."""
    pose = fit.pose
    if pose and (pose.scale is not None or (pose.translation is not None and scene.camera)):
        x, y = pose.project(fit.centre[None], scene.camera)[0]
    elif box := fit.detection(0).box:
        x, y = box[0] + box[2] / 2, box[1] + box[3] / 2
    else:
        return True
    return bool(0 <= x + 0.5 - region[0] <= region[2] and 0 <= y + 0.5 - region[1] <= region[3])


def _each_models_winners(fits: Sequence[Fit]) -> list[Winner]:
    """Every target is there, so a model's best guess stands even where another model explains the same evidence."""
    by_model: dict[str, list[Fit]] = {}
    for fit in fits:
        by_model.setdefault(fit.model.name, []).append(fit)
    winners = [winner for own in by_model.values() for winner in suppress(own)]
    return sorted(winners, key=attrgetter("log_odds"), reverse=True)


def _alternatives(winner: Winner) -> list[Fit]:
    """The best pose of every other model that fits about as well; then further poses, save those equal by symmetry."""
    models: dict[str, Fit] = {winner.fit.model.name: winner.fit}
    poses: list[Fit] = []
    for fit in winner.rivals:
        if fit.log_odds > winner.fit.log_odds - TIE and not fit.flaw:
            best = models.setdefault(fit.model.name, fit)
            if best is not fit and len(poses) < _MOST_POSES and not any(map(fit.repeats, (best, *poses))):
                poses.append(fit)
    return [*models.values(), *poses][1:]


def _losers(winner: Winner, alternatives: Sequence[Fit]) -> Iterator[Trial]:
    name = winner.fit.model.name
    for fit in [fit for fit in winner.rivals if fit not in alternatives][:_MOST_TRIALS]:
        lead = f"{name} fits better, by {winner.fit.log_odds - fit.log_odds:.1f} in log odds"
        if any(map(fit.repeats, (winner.fit, *alternatives))):
            lead = "it differs from a better pose only by a symmetry"
        yield Trial(_reported(fit, fit.log_odds), fit.flaw or lead)
    for fit in winner.repeats[:_MOST_TRIALS]:
        yield Trial(_reported(fit, fit.log_odds), f"it is the same {name}, found again")


def _reported(fit: Fit, log_odds: float, lost: Array | None = None) -> Detection:
    detection = fit.detection(score_of(log_odds), lost)
    return detection if detection.instance == fit.instance else attrs.evolve(detection, instance=fit.instance)

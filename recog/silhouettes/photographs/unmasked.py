"""The search of a photograph that has no masks.

Region proposals stand in for them. Many get a glance, and the promising ones are searched. The best match then says
which pieces of the picture are the object's, and is refined and judged on those.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple

import attrs
import cv2
import numpy as np

from recog.arrays import Array
from recog.describe.layout import is_mesh
from recog.fits import Fit, Support
from recog.outlines.crop import COARSEST, FINEST, Crop
from recog.outlines.instances import instance_outline
from recog.outlines.outline import Outline
from recog.outlines.pieces import Pieces
from recog.outlines.touching import filled
from recog.pictures.margins import inset_picture
from recog.proposals.window import Window
from recog.scene import Box, Region, Scene
from recog.score.photographs import PROMISE, UNMASKED
from recog.silhouettes.fits import mask_fits
from recog.silhouettes.photographs import seeds
from recog.silhouettes.photographs.drawing import drawn_outline
from recog.silhouettes.photographs.fits import photo_fits
from recog.silhouettes.photographs.ranking import PhotoRanking
from recog.silhouettes.photographs.rounds import BRIEF, GLANCE, THOROUGH
from recog.silhouettes.schedule import Schedule
from recog.silhouettes.stages import Question, Stages

_WORKING_PIXELS, BOX_PIXELS = 640 * 480, 170 * 170  # to which a picture, or the surroundings of a box, are shrunk
_BOX_MARGIN = 0.2  # of its longer side
_HOPELESS, _PLAUSIBLE, _CERTAIN = -7.0, -2.5, 2.0  # log odds: not worth judging; worth a thorough round; settled
_TRIED, _TAKEN = (
    0.7,
    0.5,
)  # a proposal is passed over with this overlap with one tried, or this share on a settled object
_CARRIED = 4  # matches that go on to the pieces under the best
_LARGEST_PLAIN = 12  # pieces of a plain background's segmentation that are tried
_SITES = 160  # along the longer side of a picture: the grid on which objects claim pixels


class Seed(NamedTuple):
    """Pieces of a window, their outline, and their log odds of being an object."""

    members: Array
    outline: Outline
    objectness: float


class Judged(NamedTuple):
    """A ranking on the pieces that its object shows, and the box that it was sought in, if any."""

    ranking: PhotoRanking
    members: Array
    box: Box | None


class UnmaskedSchedule:
    """`plain` are the regions that stand out from a plain background. They also serve posed views, as masks."""

    def __init__(self, scene: Scene, stages: Stages, plain: Sequence[Region]) -> None:
        assert scene.photograph is not None
        self._scene, self._photograph, self._stages, self._plain = scene, scene.photograph, stages, plain
        self._alone = Schedule(scene, () if stages.all_meshes else plain, stages.models)
        self.glanced: list[PhotoRanking] = []
        self.judged: list[Judged] = []

    def rounds(self) -> Iterator[Question]:
        yield from self._alone.rounds()
        scene, stages = self._scene, self._stages
        for box in scene.boxes:
            if box.label in (None, *stages.models.names) and stages.any_mesh:
                window = self.window_about(box)
                yield from self._search(window, [seeds.box_quota(window, stages, box)], box)
        if not scene.masked:
            window = Window.of(self._photograph, self._searched_area(), _WORKING_PIXELS, scene.camera)
            quotas = (
                seeds.free_quotas(window, stages)
                if scene.targets is None
                else seeds.target_quotas(window, stages, scene.targets)
            )
            yield from self._search(window, list(quotas), None)

    def fits(self) -> list[Fit]:
        models, refine, fits = self._stages.models, self._stages.options.refine, []
        for alone in self._alone.objects:
            support = self._support(alone.outline)
            fits += [
                attrs.evolve(fit, support=support) for fit in mask_fits(alone, models, refine) if not is_mesh(fit.model)
            ]
        for ranking, _, box in self.judged:
            support = Support(id(box)) if box else self._support(ranking.outline)
            fits += photo_fits(ranking, support, box.instance if box else None, models, refine)
        return fits

    def window_about(self, box: Box) -> Window:
        margin = _BOX_MARGIN * max(box.width, box.height) + 2
        area = box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin
        return Window.of(self._photograph, area, BOX_PIXELS, self._scene.camera)

    def ranking(self, seed: Seed, only: Array | None, evidence: str, window: Window, box: Box | None) -> PhotoRanking:
        """An empty one. As far as a seed knows, all of it is the object's."""
        own, crop = (
            window.features(seed.members),
            Crop.of(self._photograph, seed.outline, (), COARSEST if evidence == PROMISE else FINEST),
        )
        context = {
            f"region_{name}": own[name]
            for name in ("mean_border", "weakest_border", "faint_share", "frame_share", "rarity")
        }
        agreement = seeds.box_agreement(window.corners(seed.members[None]), box)[0] if box else 0.0
        context |= {"objectness": max(seed.objectness, -6), "seed_left_out": 0.0, "grown": 0.0}
        context |= {"in_box": float(box is not None), "box_agreement": float(agreement)}
        return PhotoRanking(seed.outline, crop, only, evidence, self._stages.photographs.weights(evidence), context)

    def judge(self, first: PhotoRanking, seed: Seed, window: Window, box: Box | None) -> Judged | None:
        """Carries the best matches on a seed over to the pieces under the very best."""
        best, viewport = first.matches[0], first.outline.viewport
        model = self._stages.models[best.model]
        drawn = drawn_outline(model, viewport.pose(best.pose, model.arrays["ball"][0]), self._scene.camera)
        members = window.under(drawn, seed.members) if drawn else seed.members
        kept, before, after = (window.areas @ each for each in (members & seed.members, seed.members, members))
        if kept > 0.97 * max(before, after):
            return Judged(first, seed.members, box)
        if not members.any() or not (outline := window.outline(members)):
            return None
        second = self.ranking(Seed(members, outline, seed.objectness), first.only, UNMASKED, window, box)
        second.context = {
            **second.context,
            "seed_left_out": math.sqrt(1 - kept / before),
            "grown": math.sqrt(1 - kept / after),
        }
        second.add(self._stages.photographs.carried(first.matches[:_CARRIED], viewport, outline, second.crop))
        return Judged(second, members, box) if second.matches else None

    def _search(self, window: Window, quotas: Sequence[seeds.Quota], box: Box | None) -> Iterator[Question]:
        promising = []
        for number, quota in enumerate(quotas):
            for seed in self._seeds(
                window, quota, with_plain=box is None and (quota.only is None or bool(self._scene.targets))
            ):
                self.glanced.append(ranking := self.ranking(seed, quota.only, PROMISE, window, box))
                yield ranking, GLANCE
                promising.append((ranking.log_odds, number, seed))
        taken, tried = np.zeros(len(window.areas), bool), [[] for _ in quotas]  # type: tuple[Array, list[list[Array]]]
        for _, number, seed in sorted(promising, key=lambda each: -each[0]):
            areas, quota = window.areas * seed.members, quotas[number]
            repeated = any(areas @ other > _TRIED * (window.areas @ (other | seed.members)) for other in tried[number])
            if len(tried[number]) < quota.pursued and not repeated and areas @ taken < _TAKEN * areas.sum():
                tried[number].append(seed.members)
                judged = yield from self._pursue(seed, quota.only, window, box)
                if judged and judged.ranking.log_odds > _CERTAIN:
                    taken |= judged.members

    def _pursue(
        self, seed: Seed, only: Array | None, window: Window, box: Box | None
    ) -> Generator[Question, None, Judged | None]:
        first = self.ranking(seed, only, UNMASKED, window, box)
        yield from first.until_sure(BRIEF)
        if not first.matches:
            return None
        judged = (
            self.judge(first, seed, window, box) if first.log_odds > _HOPELESS else Judged(first, seed.members, box)
        )
        if judged and judged.ranking.log_odds > _PLAUSIBLE:
            yield judged.ranking, THOROUGH[0]
        self.judged += [judged] if judged else []
        return judged

    def _seeds(self, window: Window, quota: seeds.Quota, with_plain: bool) -> Iterator[Seed]:
        for number in window.proposals.distinct(np.argsort(-quota.priority), quota.glanced):
            if outline := window.outline(members := window.proposals.members[number]):
                yield Seed(members, outline, float(window.objectness[number]))
        for region in self._plain if with_plain else ():
            pieces = Pieces(region)
            for piece in pieces.by_size[:_LARGEST_PLAIN]:
                outline = instance_outline(
                    filled(pieces.joined(pieces.with_holes([piece]))[0]), window.size, window.camera
                )
                if outline and (members := (shares := window.shares(outline)) > 0.5).any():
                    alike = window.overlaps(shares)
                    yield Seed(members, outline, float(window.objectness[alike.argmax()]) if alike.any() else 0.0)

    def _searched_area(self) -> tuple[float, ...]:
        """The picture within any margin; or the region wanted, with room for objects whose centre is just inside."""
        if region := self._stages.options.region:
            room = max(region[2:]) / 2
            return region[0] - room, region[1] - room, region[2] + 2 * room, region[3] + 2 * room
        inset = inset_picture(self._photograph)
        return inset.box if inset and not inset.two_values else (0, 0, *self._photograph.shape[1::-1])

    def _support(self, outline: Outline) -> Support:
        """The cells of a grid over the photograph that lie inside an outline."""
        cell = max(self._photograph.shape[:2]) / _SITES
        loops = np.split(np.rint(outline.viewport.pixels(outline.points) / cell).astype(np.int32), outline.starts[1:-1])
        return Support("photograph", np.flatnonzero(cv2.fillPoly(np.zeros((_SITES + 1,) * 2, np.uint8), loops, 1)))

"""Which templates to try where on one canvas, pass after pass."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recog.arrays import Array
from recog.geometry.stable import resting_scale
from recog.proposals.places import Places
from recog.proposals.votes import likeness, tiles_near
from recog.render.bank import SIZE
from recog.retrieve.matching import TemplateMatcher
from recog.retrieve.templates import ANY_ROLL, placements, resting_rolls
from recog.retrieve.tiles import Tiles, tiles_in
from recog.retrieve.views import PlacedViews
from recog.silhouettes.photographs.sweep import Sweep

_USUAL_MODELS, _GROWTH = 10, 0.4  # beyond so many models, the work grows as this power of their number
_MOST_ALONE = 24  # models with tiles of their own; with more, none gets any
_NARROW = 2.5  # a range of distance within this factor tells a model's size
_OWN_TILES, _OWN_MATCHES = 0.6, 0.3  # such a model's shares of a pass
_RESTING_TILES = 2.5  # times as many, where parts rest on a plane and few templates suit each
_MARGIN = 5.0  # a tile whose log prior is so far under the best is not tried
_DOUBTFUL_ODDS = 0.0  # as a place, of a pose that nearly fitted
_COLOUR_STEP = 21  # between the views whose mean colours are taken
_SLACK = 1.1  # of a known range of sizes, since tiles come in steps


class Pass(NamedTuple):
    """So many tiles are tried with ten models, and so many matches are kept."""

    tiles: int
    matches: int


class Scanner:
    """It remembers the tiles that it has tried."""

    def __init__(self, sweep: Sweep) -> None:
        self._sweep, self._viewer = sweep, sweep.stages.photographs.viewer
        self._matcher = TemplateMatcher(sweep.cascade.pyramid, sweep.survey.outlined.pieces)
        self._tried: dict[int | None, Array] = {}  # by model, or None for all others
        self._best_priors: dict[int | None, float] = {}

    def scan(self, models: Array, effort: Pass) -> Iterator[PlacedViews]:
        """A model that has colours, or a known size, gets tiles of its own. The others share theirs."""
        options, is_free = self._sweep.stages.options, self._sweep.box is None
        near, far = options.distance or (0, np.inf)
        alone = self._sweep.stages.coloured[models] | (far < _NARROW * near or options.scale is not None)
        if alone.sum() > _MOST_ALONE or (not is_free and len(models) > 1):
            alone = np.zeros_like(alone)
        tiles = effort.tiles * min(_USUAL_MODELS / max(len(models), 1), 1) ** (1 - _GROWTH)
        tiles *= _RESTING_TILES if options.resting else 1
        if not alone.all():
            yield from self._scan(models[~alone], None, tiles, effort.matches * (1 - alone.mean()))
        own_tiles, own_matches = (_OWN_TILES, _OWN_MATCHES * tiles / effort.tiles) if is_free else (1, 1)
        for model in models[alone].tolist():
            yield from self._scan(np.array([model]), model, tiles * own_tiles, effort.matches * own_matches)

    def _scan(self, models: Array, alone: int | None, most_tiles: float, most: float) -> Iterator[PlacedViews]:
        canvas, viewer, box = self._sweep.canvas, self._viewer, self._sweep.cascade.box
        if not len((places := self._places(alone)).odds):
            return
        banks, ranges = [viewer.bank(model) for model in models.tolist()], self._size_ranges(models)
        least, greatest = min(low.min() for low, _ in ranges), max(high.max() for _, high in ranges)
        tiles = tiles_near(places, canvas, least, greatest) if box is None else tiles_in(box, canvas)
        tiles = self._untried(tiles, alone, math.ceil(most_tiles))
        if not len(tiles.steps):
            return
        sizes = tiles.sizes(canvas)[:, None]
        templates = [viewer.templates(model) for model in models.tolist()]
        allowed = [
            ((low < sizes) & (sizes < high)) * self._rolls(model, tiles)
            for model, (low, high) in zip(models.tolist(), ranges, strict=True)
        ]
        matches = self._matcher.best(templates, allowed, tiles, likeness(tiles, places, canvas), math.ceil(most))
        for k in np.unique(matches.models).tolist():
            _, views, rolls, centres, sizes = (each[matches.models == k] for each in matches)
            stored, rotations = viewer.stored_views(int(models[k]))[views], banks[k].bases[views].reshape(-1, 3, 3)
            gains, shifts = placements(banks[k], views, rolls, centres, sizes)
            yield PlacedViews(np.full(len(views), models[k]), stored, rotations, gains, shifts)

    def _rolls(self, model: int, tiles: Tiles) -> Array | np.uint32:
        canvas, rest = self._sweep.canvas, self._sweep.cascade.rest(model)
        if not len(rest.stable):
            return ANY_ROLL
        return resting_rolls(
            self._viewer.bank(model), rest, tiles.centres(canvas), tiles.sizes(canvas), canvas.viewport.spread
        )

    def _places(self, model: int | None) -> Places:
        sweep, survey = self._sweep, self._sweep.survey
        places = survey.likeliest
        if model is not None and sweep.stages.coloured[model]:
            colours = self._viewer.bank(model).mean_colours[::_COLOUR_STEP]
            places = survey.every.coloured_like(colours, sweep.cascade.pyramid.is_grey)
        elif sets := [each for mask in sweep.doubtful if (each := survey.shares(mask) > 0.5).any()]:
            places = places.beside(np.array(sets), _DOUBTFUL_ODDS)
        return places.without(survey.shares(sweep.claimed)) if sweep.settled else places

    def _untried(self, tiles: Tiles, key: int | None, most: int) -> Tiles:
        tried = self._tried.get(key, np.empty(0, int))
        least = self._best_priors.setdefault(key, tiles.priors.max(initial=-np.inf)) - _MARGIN
        tiles = tiles.take((tiles.priors > least) & ~np.isin(tiles.keys, tried)).best(most)
        self._tried[key] = np.concatenate([tried, tiles.keys])
        return tiles

    def _size_ranges(self, models: Array) -> list[tuple[Array, Array]]:
        """For each model, the least and greatest size (views,) that the priors allow."""
        canvas = self._sweep.canvas
        low, high = self._sweep.stages.photographs.pruner.scale_ranges(models, canvas.viewport)
        corners = canvas.corner + canvas.extent * np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
        for k, rest in enumerate(map(self._sweep.cascade.rest, models.tolist())):
            if scales := [
                resting_scale(rest.plane, height, x, y, canvas.viewport.spread)
                for height in rest.stable[:, 3]
                for x, y in corners
            ]:
                low[k], high[k] = max(low[k], min(scales)), min(high[k], max(scales))
        sizes = (self._viewer.bank(model).facts[:, SIZE] for model in models.tolist())
        return [(each * a / _SLACK, each * b * _SLACK) for each, a, b in zip(sizes, low, high, strict=True)]

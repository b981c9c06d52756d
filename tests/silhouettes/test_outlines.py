import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from recog.outlines.touching import filled
from recog.outlines.tracing import trace
from recog.silhouettes import REPETITIONS, best_roll


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12), fill=st.nothing()).filter(np.any))
def test_tracing_visits_each_side_once_and_filling_undoes_it(mask):
    points, starts = trace(mask)
    padded = np.pad(mask, 1)
    assert len(np.unique(points, axis=0)) == starts[-1] == np.diff(padded, axis=0).sum() + np.diff(padded, axis=1).sum()
    region = filled(points)
    assert np.array_equal(np.argwhere(region.mask) + np.array([region.y, region.x]), np.argwhere(mask))


@given(st.floats(0.1, 6.2), st.integers(0, 1000))
def test_the_phases_give_the_roll(roll, seed):
    view = np.random.default_rng(seed).normal(size=(len(REPETITIONS), 2)) @ [1, 1j] / (1 + REPETITIONS)
    (angle,), (distance,) = best_roll(view * np.exp(-1j * REPETITIONS * roll), view[None])
    assert angle == pytest.approx(roll, abs=0.003)
    assert distance < 0.05 * np.linalg.norm(view)

import numpy as np
import pytest

from recog.synth.segmenter import rough_mask

INSTANCES = np.full((120, 160), -1)
INSTANCES[30:90, 40:110] = 0
INSTANCES[55:65, 70:80] = -1
INSTANCES[30:90, 110:150] = 1
TRUE = INSTANCES == 0


def drawn(photograph=None):
    return np.array([rough_mask(INSTANCES, 0, np.random.default_rng(seed), photograph) for seed in range(100)])


def test_masks_are_mostly_right_and_sometimes_have_each_fault():
    masks = drawn()
    overlaps = (masks & TRUE).sum((1, 2)) / (masks | TRUE).sum((1, 2))
    assert 0.92 < np.median(overlaps) < 0.995
    assert overlaps.min() > 0.5
    assert 0.1 < masks[:, 60, 75].mean() < 0.5  # the hole is filled
    assert 0.05 < (masks[:, 30:90, 114:].sum((1, 2)) > 40).mean() < 0.35  # a piece of the neighbour
    assert 0.03 < ((~masks & TRUE)[:, 33:87, 43:107].sum((1, 2)) > 100).mean() < 0.3  # a part is lost


def test_with_the_photograph_the_part_that_is_lost_is_the_one_of_another_colour():
    photograph = np.full((120, 160, 3), 180, np.uint8)
    photograph[30:90, 40:55] = (200, 20, 20)
    kept = drawn(photograph).mean(0)
    assert kept[40:80, 44:52].mean() == pytest.approx(0.88, abs=0.08)
    assert kept[40:80, 90:105].mean() > 0.99


def test_a_mask_is_empty_only_if_its_instance_is_not_seen():
    speck = np.pad([[0]], 10, constant_values=-1)
    assert all(rough_mask(speck, 0, np.random.default_rng(seed))[10, 10] for seed in range(30))
    assert not rough_mask(speck, 3, np.random.default_rng(0)).any()

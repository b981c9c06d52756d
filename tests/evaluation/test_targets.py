"""BOP's rules for a targets list, on errors that are known exactly."""

import json

import numpy as np
import pytest
import trimesh

from recog import InputError
from recog.evaluation import evaluate
from recog.io import BOP_HEADER

UPRIGHT = [1, 0, 0, 0, 1, 0, 0, 0, 1]
VISIBLE = {0: 0.05, 300: 0.9, 600: 0.02}  # by the x of three like objects


@pytest.fixture
def recalls(tmp_path):
    """The recalls of (score, x) guesses. A model is 100 across, and one unit is half a pixel."""
    (scene := tmp_path / "test/000002").mkdir(parents=True)
    (models := tmp_path / "models_eval").mkdir()
    trimesh.creation.box((60, 80, 0.001)).export(models / "obj_000005.ply")
    (models / "models_info.json").write_text('{"5": {"diameter": 100}}')
    files = {
        "camera": {"cam_K": [1000, 0, 320, 0, 1000, 240, 0, 0, 1]},
        "gt": [{"obj_id": 5, "cam_R_m2c": UPRIGHT, "cam_t_m2c": [x, 0, 2000]} for x in VISIBLE],
        "gt_info": [{"bbox_obj": [0, 0, 9, 9], "visib_fract": share} for share in VISIBLE.values()],
    }
    for name, value in files.items():
        (scene / f"scene_{name}.json").write_text(json.dumps({"1": value, "2": value}))

    def recalls(count, *guesses, image=1):
        target = {"scene_id": 2, "im_id": image, "obj_id": 5, "inst_count": count}
        (tmp_path / "targets.json").write_text(json.dumps([target]))
        rows = [f"2,1,5,{score},{' '.join(map(str, UPRIGHT))},{x} 0 2000,1\n" for score, x in guesses]
        (tmp_path / "results.csv").write_text(BOP_HEADER + "".join(rows))
        summary = evaluate(tmp_path / "test", tmp_path / "results.csv", targets=tmp_path / "targets.json").summary
        return summary["mssd_recall"], summary["mspd_recall"]

    return recalls


@pytest.mark.parametrize(
    ("count", "guesses", "expected"),
    [
        (1, [(0.5, 300)], (1, 1)),
        (1, [(0.5, 322)], (0.6, 0.8)),
        (1, [(0.5, 300), (0.6, 0)], (0, 0)),  # only the best guess counts, and its object is no target
        (2, [(0.5, 300), (-3, 0)], (1, 1)),  # the two most visible count, however little shows
        (2, [(0.5, 300), (0.4, 300)], (0.5, 0.5)),
        (2, [(0.5, 600), (0.4, 300), (0.3, 0)], (0.5, 0.5)),
    ],
)
def test_the_best_guesses_meet_the_most_visible_objects(recalls, count, guesses, expected):
    np.testing.assert_allclose(recalls(count, *guesses), expected)


def test_targets_for_other_images_are_an_error(recalls):
    with pytest.raises(InputError, match="no target is for a scene of the truth"):
        recalls(1, (0.5, 300), image=9)

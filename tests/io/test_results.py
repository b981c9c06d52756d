import csv
import io
import json

import attrs
import numpy as np
import pytest

from recog import Detection, InputError, Pose, Result, Trial
from recog.geometry.pose import view_rotation
from recog.io import BOP_HEADER, CSV_HEADER, bop_rows, csv_rows, parse_result, read_results, result_line

ROTATION = view_rotation(20, -30, 40)
NEAR = Detection("obj_000005", np.float32(0.75), "phase", Pose(ROTATION.T.copy().T, np.array([1.0, -2, 300])))
FAR = Detection("jet", 0.5, "svd", Pose(ROTATION, scale=2.0, origin=np.array([3.0, 4])), (1, 2, 3, 4), 0.9, (NEAR,))
MARKED = Detection("hut", 1.0, points={"a": (1, 2)}, matches={"a": np.int64(0)}, basis=("1",), coefficients=np.eye(2))


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_line_holds_the_documented_fields_and_reads_back():
    line = result_line(Result("é.png", (NEAR, FAR, MARKED), None, (Trial(FAR, "why"),), ("step",), 3, 2, 0.25))
    record = json.loads(line)
    near, far, marked = record["detections"]
    assert (record["scene"], record["image_id"], record["scene_id"], record["error"]) == ("é.png", 3, 2, None)
    assert (near["rotation"], near["translation"], near["score"]) == (ROTATION.tolist(), [1, -2, 300], 0.75)
    assert [near["elevation"], near["azimuth"], near["roll"]] == pytest.approx([20, -30, 40])
    assert (far["scale"], far["origin"], far["box"], far["alternatives"]) == (2, [3, 4], [1, 2, 3, 4], [near])
    assert (marked["points"], marked["matches"]) == ({"a": [1, 2]}, {"a": 0})
    assert json.loads(result_line(parse_result(line))) == record


def test_a_file_name_that_is_not_utf_8_is_escaped():
    result = Result("caf\udce9.png", error="caf\udce9.png: damaged")
    assert json.loads(result_line(result))["scene"] == "caf\\udce9.png"
    assert csv_rows(result).encode().count(b"caf\\udce9.png") == 2


def test_truth_written_by_hand(write):
    text = '\ufeff{"scene": "a", "detections": [{"model": "jet", "elevation": 20, "azimuth": -30, "roll": 40}]}\r\n\r\n'
    results = read_results(write("truth.jsonl", text + '{"detections": []}'))
    (detection,) = next(results).detections
    assert detection.score == 1
    np.testing.assert_allclose(detection.pose.rotation, ROTATION)
    with pytest.raises(InputError, match=r"truth\.jsonl: line 3: .*'scene' is missing"):
        next(results)


def test_plain_csv_has_a_row_for_each_detection_and_each_empty_scene():
    near, far, failed = table(CSV_HEADER + csv_rows(Result("a", (NEAR, FAR))) + csv_rows(Result("b", error="no")))
    assert (near["model"], near["ty"], near["scale"], float(near["r32"])) == ("obj_000005", "-2.0", "", ROTATION[2, 1])
    assert (far["origin_y"], far["box_height"], far["visible"], far["tx"]) == ("4.0", "4.0", "0.9", "")
    assert (failed["scene"], failed["model"], failed["error"]) == ("b", "", "no")


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", "\t=a", '=a",\n=b'])
def test_names_stay_text_in_a_spreadsheet(text):
    (row,) = table(CSV_HEADER + csv_rows(Result(text, (Detection(text, 1.0, text, aspect=text),), text)))
    assert {row[column] for column in ("scene", "model", "estimator", "aspect", "error")} == {"'" + repr(text)[1:-1]}


def test_bop_rows():
    result = Result("a", (NEAR, NEAR), image_id=3, scene_id=2, seconds=0.25)
    row, twin = table(BOP_HEADER + bop_rows(result))
    assert row == twin
    assert [float(value) for value in row.pop("R").split()] == ROTATION.ravel().tolist()
    assert row == {"scene_id": "2", "im_id": "3", "obj_id": "5", "score": "0.75", "t": "1.0 -2.0 300.0", "time": "0.25"}
    for change, cause in [
        ({"scene_id": None}, "ids of a BOP folder"),
        ({"detections": (FAR,)}, "named like obj_000001"),
        ({"detections": (attrs.evolve(FAR, model="5"),)}, "need a translation"),
    ]:
        with pytest.raises(InputError, match=cause):
            bop_rows(attrs.evolve(result, **change))


def test_no_control_character_reaches_a_terminal():
    name = "a\x1b]0;b\x07\x9b2J\r"
    result = Result(name, (Detection(name, 1),))
    assert csv_rows(result).count(r"a\x1b]0;b\x07\x9b2J\r") == 2
    assert result_line(result).isprintable()
    assert parse_result(result_line(result)).scene == name


def test_csv_and_bop_rows_show_a_tie():
    pose = Pose(np.eye(3), (0, 0, 500))
    others = tuple(Detection(f"obj_00000{number}", 0.9, pose=pose) for number in (1, 2, 2, 3))
    tied, alone = Detection("obj_000001", 0.9, pose=pose, alternatives=others), Detection("obj_000001", 0.8, pose=pose)
    result = Result("a", (tied, alone), image_id=1, scene_id=2)
    columns = ("alternatives", "alternative_score", "alternative_models")
    assert [[row[column] for column in columns] for row in table(CSV_HEADER + csv_rows(result))] == [
        ["4", "0.9", "obj_000002; obj_000003"],
        ["0", "", ""],
    ]
    assert [float(row["score"]) for row in table(BOP_HEADER + bop_rows(result))] == pytest.approx([0.3, 0.8])


@pytest.mark.parametrize("header", [BOP_HEADER, ""])
def test_bop_rows_are_read_in_any_order(tmp_path, header):
    rows = [f"2,{image},5,{score},1 0 0 0 1 0 0 0 1,1 2 3,-1\n" for image, score in ((7, 0.5), (3, 0.6), (7, -2))]
    (path := tmp_path / "results.csv").write_text(header + "".join(rows))
    first, second = read_results(path)
    assert (first.scene_id, first.image_id, first.seconds, second.image_id) == (2, 7, None, 3)
    assert [(each.model, each.score) for each in first.detections] == [("obj_000005", 0.5), ("obj_000005", -2)]
    path.write_text(header + rows[0] + "2,7,5,0.5\n")
    with pytest.raises(InputError, match=f"line {2 + bool(header)}: not valid as scene_id,im_id"):
        list(read_results(path))

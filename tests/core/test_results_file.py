import csv
import json
import os
import resource
import signal
from pathlib import Path

import pytest

FIND = ("find", "toy.recog", "scenes")
SCENES = [f"scenes/{number:02}.csv" for number in range(30)]


def records(path="out"):
    return [json.loads(line) | {"seconds": None} for line in Path(path).read_text().splitlines()]


def lines_in(path):
    return Path(path).read_bytes().count(b"\n") if Path(path).exists() else 0


@pytest.mark.parametrize("cut", [0, 3, 700, -1, None])
def test_resume_finishes_a_file_cut_anywhere(folder, cli, cut):
    Path("scenes/01.csv").write_text("broken")
    cli(*FIND, "-o", "whole")
    kept = Path("whole").read_bytes()[:cut]
    Path("out").write_bytes(kept)
    status, _, messages = cli(*FIND, "-o", "out", "--resume")
    assert (status, records()) == (1, records("whole"))
    assert Path("out").read_bytes().startswith(kept[: kept.rfind(b"\n") + 1])
    assert "29 detections in 29 of them, 1 error" in messages


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda cli: ("--min-score", 0.9), "other options"),
        (lambda cli: ("--estimator", "still:gain=2"), "other options"),
        (lambda cli: ("--kind", "mask"), "other options"),
        (lambda cli: cli("remove", "toy.recog", "ant")[:0], "another library"),
        (lambda cli: Path("scenes/03.csv").unlink() or (), "line 4 is for scenes/03.csv, but scene 4 is now"),
        (lambda cli: Path("scenes/29.csv").unlink() or (), "only 29 scenes"),
        (lambda cli: Path("out").write_text("my thesis") and (), "not written by recog find"),
    ],
)
def test_resume_refuses_the_results_of_another_search(folder, cli, change, cause):
    cli(*FIND, "-o", "out")
    options = change(cli)
    before = Path("out").read_bytes()
    status, _, messages = cli(*FIND, "-o", "out", "--resume", *options)
    assert (status, Path("out").read_bytes()) == (2, before)
    assert cause in messages


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_resume_after_a_signal_gives_every_scene_once(folder, start, cli, wait_until, how):
    call = *FIND, "-o", "out", "--estimator", "still:pause=0.03"
    search = start(*call, "--jobs", 2)
    wait_until(lambda: lines_in("out"))
    search.send_signal(signal.SIGSTOP)
    assert "another search is writing it" in cli(*call, "--resume")[2]
    (os.killpg if how == signal.SIGINT else os.kill)(search.pid, how)
    search.send_signal(signal.SIGCONT)
    _, messages = search.communicate()  # returns only once the workers, which share its pipes, have left too
    assert lines_in("out") < 30
    assert "Traceback" not in messages
    assert search.returncode == (130 if how == signal.SIGINT else -how)
    assert cli(*call, "--resume")[0] == 0
    assert [record["scene"] for record in records()] == SCENES


def test_resume_after_a_full_disk_finishes_a_table(folder, start, cli):
    search = start(*FIND, "-o", "out.csv", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    _, messages = search.communicate()
    assert (search.returncode, messages) == (
        2,
        "recog: out.csv.partial: file too large; --resume will finish the rest\n",
    )
    assert "--resume to finish it" in cli(*FIND, "-o", "out.csv")[2]
    assert cli(*FIND, "-o", "out.csv", "--resume")[0] == 0
    assert [row["scene"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())] == SCENES
    assert not Path("out.csv.partial").exists()


@pytest.mark.parametrize("target", ["toy.recog", "other.recog", "scenes/05.csv", "link", "camera.json", "scenes"])
def test_output_never_destroys_an_input_or_a_library(folder, cli, library, target):
    library.save("other.recog")
    Path("link").hardlink_to("scenes/05.csv")
    Path("camera.json").write_text('{"fx": 500, "fy": 500, "cx": 50, "cy": 50}')
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert cli(*FIND, "--camera", "camera.json", "-o", target, "--force")[0] == 2
    assert before == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["out", "out.csv", "scenes/out.jsonl"])
def test_earlier_results_go_only_by_force_and_for_a_valid_call(folder, cli, name):
    cli(*FIND, "-o", name)
    before = Path(name).read_bytes()
    for options in [(), ("--force", "--estimator", "nobody"), ("--force", "--format", "bop"), ("--force", "--resume")]:
        assert cli(*FIND, "-o", name, *options)[0] == 2
        assert Path(name).read_bytes() == before
    assert not list(folder.rglob("*.partial"))
    assert cli(*FIND, "-o", name, "--force", "--models", "ant")[0] == 0
    assert b"bee" not in Path(name).read_bytes()


@pytest.mark.parametrize("replaced", [[0], [3, 4, 11], [19]])
def test_resume_searches_replaced_scenes_again_and_no_others(folder, cli, replaced):
    cli(*FIND, "-o", "out")
    before = Path("out").read_bytes().splitlines(keepends=True)[:20]
    Path("out").write_bytes(b"".join(before) + b'{"scene":"scenes/2')
    for number in replaced:
        Path(SCENES[number]).write_bytes(Path(SCENES[number + 1]).read_bytes())
    os.utime(SCENES[7], (0, 0))
    status, _, messages = cli(*FIND, "-o", "out", "--resume")
    cli(*FIND, "-o", "fresh")
    assert (status, records()) == (0, records("fresh"))
    after = Path("out").read_bytes().splitlines(keepends=True)
    assert [number for number, line in enumerate(before) if line != after[number]] == replaced
    assert f"30 scenes ({20 - len(replaced)} done before)" in messages


def test_resume_keeps_the_line_of_a_scene_that_has_gone(folder, cli):
    call = "find", "toy.recog", *SCENES[:2], "-o", "out"
    cli(*call)
    before = Path("out").read_bytes()
    Path(SCENES[0]).unlink()
    assert (cli(*call, "--resume")[0], Path("out").read_bytes()) == (0, before)


def test_resume_notices_another_scorer_and_other_weights(folder, cli):
    call = *FIND, "-o", "out", "--resume", "--scorer", "logistic:weights=weights.json"
    Path("weights.json").write_text('{"evidence": {}}')
    assert cli(*call)[0] == cli(*call)[0] == 0
    assert "other options" in cli(*call[:-2])[2]
    Path("weights.json").write_text('{"evidence": {"mask": {"bias": 1, "features": {}}}}')
    assert "other options" in cli(*call)[2]


@pytest.mark.parametrize("name", ["out", "out.csv"])
@pytest.mark.parametrize(
    "slip",
    ["sceens", "scenes sceens", "scenes/*.png", "empty", "gone.json", "broken.csv", "scenes --masks empty"],
)
def test_force_replaces_nothing_after_a_slip(folder, cli, name, slip):
    Path("empty").mkdir()
    Path("broken.csv").write_text("broken")
    cli(*FIND, "-o", name)
    before = Path(name).read_bytes()
    status, _, messages = cli("find", "toy.recog", *slip.split(), "-o", name, "--force")
    assert (status, Path(name).read_bytes(), list(folder.glob("*.partial"))) == (2, before, [])
    assert messages.endswith(f"{name} was not replaced\n")


def test_force_keeps_the_errors_that_come_before_the_first_answer(folder, cli):
    cli(*FIND, "-o", "out")
    Path(SCENES[0]).write_text("broken")
    assert cli(*FIND, "-o", "out", "--force")[0] == 1
    assert [(each["scene"], bool(each["error"])) for each in records()] == [(s, s == SCENES[0]) for s in SCENES]


def test_every_format_says_why_nothing_was_found(folder, cli):
    Path("few.csv").write_text("\n".join(Path(SCENES[0]).read_text().splitlines()[:3]))
    for form in ("jsonl", "csv", "table"):
        _, output, messages = cli("find", "toy.recog", "few.csv", "--format", form)
        assert "best score 0.25 for ant" in output
        assert "nothing found in few.csv: best score 0.25 for ant" in messages

import inspect
import json
import os
import pty
import runpy
import subprocess
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest
from PIL import Image

import recog
from recog.cli.find import find
from recog.io import Reading

FIND = ("find", "toy.recog", "scenes")


def test_build_add_remove_learn_and_info(folder, cli):
    assert cli("build", "models/ant.csv", "-o", "new", "--estimator", "still")[2].endswith("new: 1 model, 0.0 MB\n")
    assert cli("add", "new", "models/bee.csv", "models/cow.csv")[0] == 0
    assert cli("remove", "new", "ant")[0] == 0
    assert cli("learn", "new", "still:gain=2")[0] == 0
    models = json.loads(cli("info", "new", "--json")[1])["models"]
    assert [(model["name"], len(model["learned"])) for model in models] == [("bee", 2), ("cow", 2)]
    assert cli("info", "new")[1].splitlines()[2].split() == ["bee", "spots", "points", "8", "still"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("build", "models", "-o", "toy.recog"), "--force"),
        (("build", "models", "-o", "models/ant.csv", "--force"), "not a recog library"),
        (("build", "models", "-o", "toy.recog/new"), "no writable folder"),
        (("build", "gone.stl", "-o", "new"), "gone.stl"),
        (("build", "models", "models/ant.csv", "-o", "new"), "two models are named 'ant'"),
        (("add", "toy.recog", "models/ant.csv"), "already has a model named 'ant'"),
        (("add", "gone", "models/ant.csv"), "gone: no such file"),
        (("remove", "toy.recog", "aunt"), "did you mean 'ant'"),
        (("info", "models"), "models: is a directory"),
        (("find", "models/ant.csv", "scenes"), "not a recog library"),
        ((*FIND, "--camera", "gone.json"), "gone.json"),
        ((*FIND, "--estimator", "nobody"), "still"),
        ((*FIND, "--min-score", "2"), "between 0 and 1"),
        ((*FIND, "--label", "dog"), "no model named 'dog'"),
        ((*FIND, "--resume"), "-o FILE"),
        ((*FIND, "--overlay", "scenes"), "a folder of their own"),
        ((*FIND, "-o", "models/ant.csv/out"), "ant.csv"),
    ],
)
def test_a_wrong_call_gets_one_line_and_changes_nothing(folder, cli, call, cause):
    before = sorted(folder.rglob("*"))
    status, output, messages = cli(*call)
    assert (status, output) == (2, "")
    assert cause in messages.splitlines()[-1]
    assert "unexpected" not in messages
    assert sorted(folder.rglob("*")) == before


def test_a_bad_scene_is_an_error_line_and_the_rest_are_done(folder, cli):
    odd = "scenes/00 é 图\x1b\udcff.csv"
    Path("scenes/00.csv").rename(odd)
    status, output, messages = cli("find", "toy.recog", "gone.png", odd, "scenes/01.csv")
    results = [json.loads(line) for line in output.splitlines()]
    assert status == 1
    assert [[found["model"] for found in result["detections"]] for result in results] == [[], ["ant"], ["bee"]]
    assert f"recog: {results[0]['error']}" in messages
    assert "\x1b" not in cli("find", "toy.recog", odd, "--format", "table")[1]


def test_every_option_has_a_flag_that_reaches_the_recognizer(folder, cli, monkeypatch):
    fields = {*attrs.fields_dict(recog.Options), *attrs.fields_dict(Reading)}
    assert fields <= set(inspect.signature(find).parameters)
    made = []
    monkeypatch.setattr("recog.cli.searching.search", lambda recognizer, *_: sys.exit(made.append(recognizer)))
    flags = "--min-score .1 --no-refine --explain --models ant,bee --elevation -10 20 --distance 1 2 --scale 3"
    flags += " --max-instances 4 --kind mask --foreground dark --label ant --detections d.json --categories"
    flags += " --up -y --rough-masks --region 1 2 3 4 --initial i.jsonl --targets t.json --no-exif --resting"
    cli(*FIND, *flags.split())
    assert attrs.astuple(made[0].options) == (
        0.1,
        False,
        True,
        ("ant", "bee"),
        (-10, 20),
        "-y",
        (1, 2),
        3,
        4,
        (1, 2, 3, 4),
        True,
    )
    assert attrs.astuple(made[0].reading) == (
        "mask",
        "dark",
        "ant",
        "d.json",
        True,
        None,
        True,
        "i.jsonl",
        "t.json",
        False,
    )


def test_overlays_get_names_of_their_own(folder, cli):
    Path("more").mkdir()
    for name in ("more/a b.png", "more/a_b.png", "more/a_b.tif"):
        Image.fromarray(np.tri(40, dtype=bool)).save(name)
    assert cli("find", "toy.recog", "more", "--overlay", "drawn/here")[0] == 0
    assert sorted(os.listdir("drawn/here")) == [f"00000{number}-a_b.png" for number in range(3)]


def test_an_overlay_gets_the_closest_miss_and_the_lines_do_not(folder, cli, monkeypatch):
    drawn = []
    monkeypatch.setattr("recog.report.save_overlay", lambda library, scene, result, path: drawn.append(result))
    Path("few.csv").write_text("\n".join(Path("scenes/00.csv").read_text().splitlines()[:3]))
    with_overlay, without = (
        json.loads(cli("find", "toy.recog", "few.csv", *flags)[1]) for flags in (["--overlay", "o"], [])
    )
    assert drawn[0].rejected[0].detection.model == "ant"
    assert with_overlay | {"seconds": 0} == without | {"seconds": 0}


def on_a_terminal(start, environment, *arguments):
    ours, theirs = pty.openpty()
    command = start(*arguments, stdout=theirs, stderr=theirs, env=environment | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
        while True:
            shown += terminal.read(4096)
    assert command.wait() == 0
    return shown.decode()


def test_a_terminal_gets_a_table_and_a_progress_bar(folder, start, environment):
    shown = on_a_terminal(start, environment, *FIND, "--estimator", "still:pause=0.03", "--jobs", 1)
    for expected in ("model  score", "scenes/29.csv  cow     1.00", "Finding", "30 scenes in"):
        assert expected in shown


def test_the_bar_shows_while_the_only_scene_is_searched_and_only_on_a_terminal(folder, start, environment):
    slow = "find", "toy.recog", "scenes/00.csv", "--estimator", "still:pause=1.5"
    shown = on_a_terminal(start, environment, *slow)
    assert shown.index("Finding") < shown.index("0/1") < shown.index("scenes/00.csv")
    assert "Finding" not in "".join(start(*slow).communicate())


def test_a_closed_pipe_ends_the_search_quietly(folder, start):
    search = start(*FIND, "--estimator", "still:pause=0.03", "--jobs", 1)
    search.stdout.readline()
    search.stdout.close()
    assert search.stderr.read() == ""


def test_help_imports_nothing_heavy():
    listing = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "recog", "--help"], capture_output=True, text=True
    )
    assert "find" in listing.stdout
    assert {"numpy", "numba", "faiss", "cv2", "rich"}.isdisjoint(listing.stderr.split())


def test_only_a_run_that_compiles_says_so(tmp_path):
    script = tmp_path / "twice.py"
    script.write_text(
        "from recog import kernel\nfrom recog.cli.console import announce_compiling\n"
        "@kernel\ndef one(): return 1\n@kernel\ndef two(): return 2\nannounce_compiling()\none(), two()"
    )
    messages = [subprocess.run([sys.executable, script], capture_output=True, text=True).stderr for _ in range(2)]
    assert [text.count("compiling") for text in messages] == [1, 0]


def test_the_reference_in_the_docs_is_that_of_the_commands():
    reference = runpy.run_path(Path(__file__).with_name("cli_reference.py"))
    assert reference["PAGE"].read_text() == reference["page"](), "run: python tests/core/cli_reference.py"


def test_results_and_manifests_among_the_scenes_are_no_scenes(folder, cli):
    before = cli(*FIND, "--format", "csv")[1]
    (folder / "scenes/credits.csv").write_text("file,author\na.png,nobody\n")
    for _ in range(2):
        assert cli(*FIND, "-o", "scenes/results.csv", "--force")[0] == 0
        assert (folder / "scenes/results.csv").read_text().splitlines() == before.splitlines()


def test_a_folder_of_folders_and_a_file_in_the_way_are_explained(folder, cli):
    assert "only if you name them" in cli("find", "toy.recog", ".")[2]
    for option, path in (("--overlay", "toy.recog"), ("-o", "toy.recog/results.jsonl")):
        assert cli(*FIND, option, path)[2].endswith("toy.recog: is a file, where a folder is needed\n")


@pytest.mark.parametrize("jobs", [1, 2])
def test_copying_over_a_library_in_use_ends_the_search_with_one_line(jobs, folder, start, clouds):
    recog.Library.build([attrs.evolve(clouds["ant"], name="other")], estimators="still").save("other.recog")
    search = start(*FIND, *["scenes"] * 20, "--estimator", "still:pause=0.02", "--jobs", jobs)
    first = search.stdout.readline()
    Path("toy.recog").write_bytes(Path("other.recog").read_bytes())
    names = [json.loads(line)["detections"][0]["model"] for line in [first, *search.stdout]]
    assert names == [("ant", "bee", "cow")[number % 3] for number in range(len(names))]
    assert search.wait() == 2
    assert search.stderr.read().endswith("toy.recog: was overwritten while in use; replace a library with mv, not cp\n")


def test_resuming_notices_other_masks(folder, cli):
    assert cli(*FIND, "-o", "out")[0] == 0
    for option in (["--rough-masks"], ["--masks", "models"], ["--up", "-y"]):
        assert "other options" in cli(*FIND, "-o", "out", "--resume", *option)[2]

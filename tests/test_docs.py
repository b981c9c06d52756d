"""The manual's code, the examples and the demo, run as a reader would run them."""

import importlib
import json
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]
PYTHON_BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.M | re.S)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
PUBLIC_PARTS = "calibration evaluation geometry io points report score silhouettes synth testing testing.strategies"
PUBLIC_MODULES = ["recog", *(f"recog.{part}" for part in PUBLIC_PARTS.split()), "recog_plugins.pps"]


def run(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def recog(folder, line):
    return run(folder, "-c", "from recog.cli import main; main()", *shlex.split(line))


def script_of(page):
    """The page's Python blocks, each on the lines that it has in the page, so that a traceback leads there."""
    text, script = page.read_text("utf-8"), ""
    for block in PYTHON_BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n")) + textwrap.dedent(block[2])
    return script


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's folder, and what it printed."""
    folder = tmp_path_factory.mktemp("demo")
    return folder / "recog-demo", recog(folder, "demo")


@pytest.fixture
def scratch(demo, tmp_path):
    shutil.copytree(demo[0], tmp_path / "recog-demo")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=lambda page: page.name)
def test_the_python_of_a_page_runs(page, scratch):
    (scratch / f"{page.name}.py").write_text(script_of(page), "utf-8")
    run(scratch, f"{page.name}.py")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_runs(example, scratch):
    quickest = ["--quick"] * ('"--quick"' in example.read_text("utf-8"))
    assert run(scratch, example, *quickest).strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


@pytest.mark.parametrize("module", PUBLIC_MODULES)
def test_the_manual_has_every_public_name(module):
    code = " ".join(re.findall(r"```.*?```|`[^`]*`", "".join(page.read_text("utf-8") for page in PAGES), flags=re.S))
    assert set(importlib.import_module(module).__all__) - set(re.findall(r"\w+", code)) == set()


def test_the_demo_gets_everything_right(demo):
    folder, printed = demo
    assert "19 of 19 correct" in printed
    assert printed.splitlines()[1].startswith("photograph.png")
    assert (len(list(folder.glob("models/*.stl"))), len(list(folder.glob("scenes/*.png")))) == (6, 13)
    assert Image.open(folder / "demo.png").width > 1000


def test_the_demo_may_run_twice_and_keeps_a_users_files(demo, scratch):
    (scratch / "recog-demo/models/mine.stl").write_text("mine")
    assert recog(scratch, "demo") == demo[1]
    assert (scratch / "recog-demo/models/mine.stl").read_text() == "mine"


def test_three_stl_files_lead_to_a_report_with_overlays(scratch):
    (scratch / "parts").mkdir()
    for name in "bracket", "crank", "chair":
        shutil.copy(scratch / f"recog-demo/models/{name}.stl", scratch / "parts")
    recog(scratch, "build parts -o parts.recog")
    recog(scratch, "synth parts -o trial --count 12 --noise 0.3")
    recog(scratch, "find parts.recog trial/scenes -o results.jsonl")
    recog(scratch, "report results.jsonl -o report.html --library parts.recog --truth trial/truth.jsonl")
    assert (scratch / "report.html").read_text("utf-8").count('"UklGR') == 12  # how WebP starts, in base 64
    figures = json.loads(recog(scratch, "evaluate trial/truth.jsonl results.jsonl --library parts.recog --json"))
    assert figures["objects"] == 12
    assert figures["posed"] > 0.8
    assert re.search(r"^pps +12 +\d", recog(scratch, "compare parts.recog trial/truth.jsonl"), re.M)

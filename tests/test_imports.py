"""The rules on who may import whom, read from the source."""

import ast
import graphlib
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each part imports only from its own line and the lines below, and never in a circle.
LAYERS = [
    {"cli", "fitting"},
    {"batch", "calibration", "evaluation", "report", "synth", "testing"},
    {"recognizer"},
    {"library", "io"},
    {"points", "silhouettes"},
    {"describe", "proposals", "retrieve", "refine", "score"},
    {"core", "registry", "hookspecs"},
    {"outlines", "pictures", "render"},
    {"fits", "geometry", "protocols", "models", "options", "results", "scene", "sources"},
    {"arrays", "errors", "jit"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
PUBLIC_MODULES = {"recog", "recog.geometry", "recog.points", "recog.score", "recog.silhouettes"}
CORE = sorted(path for path in (ROOT / "recog").rglob("*.py") if path.parent != ROOT / "recog" or path.stem[0] != "_")
PLUGINS = [*sorted((ROOT / "plugins").rglob("*.py")), ROOT / "examples/custom_estimator/recog_blend.py"]


def used_names(source):
    """The dotted name of everything imported, anywhere in the source, and of each attribute taken from `recog`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "recog":
            yield f"recog.{node.attr}"


def private_names(source):
    def is_public(name):
        module, _, member = name.rpartition(".")
        return name in PUBLIC_MODULES or (
            module in PUBLIC_MODULES and member in importlib.import_module(module).__all__
        )

    return [name for name in used_names(source) if name.split(".")[0] == "recog" and not is_public(name)]


def part_of(name):
    """The part of the core that a dotted name lies in, following the names that `recog` itself passes on."""
    import recog

    second = name.split(".")[1]
    return recog._HOMES.get(second, second).split(".")[0]


@pytest.fixture(scope="module")
def imports():
    """Pairs of parts, the first importing the second."""
    pairs = {
        (path.relative_to(ROOT / "recog").parts[0].removesuffix(".py"), part_of(name))
        for path in CORE
        for name in used_names(path.read_text("utf-8"))
        if name.startswith("recog.")
    }
    return {(user, used) for user, used in pairs if user != used}


def test_every_part_has_a_layer(imports):
    assert {part for pair in imports for part in pair} == DEPTH.keys()


def test_imports_point_down(imports):
    assert {(user, used) for user, used in imports if DEPTH[user] > DEPTH[used]} == set()


def test_imports_form_no_circle(imports):
    order = graphlib.TopologicalSorter()
    for user, used in imports - {("models", "protocols")}:  # that one is for annotations only
        order.add(user, used)
    assert set(order.static_order()) == DEPTH.keys()


def test_the_loop_and_the_library_know_no_representation(imports):
    neutral = {"recognizer", "core", "library", "registry", "batch"}
    assert {(user, used) for user, used in imports if user in neutral and used in {"points", "silhouettes"}} == set()


def test_the_core_imports_no_plugin():
    names = {name for path in (ROOT / "recog").rglob("*.py") for name in used_names(path.read_text("utf-8"))}
    assert "numpy" in names
    assert [name for name in names if name.startswith("recog_")] == []


@pytest.mark.parametrize("path", PLUGINS, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_plugins_use_public_names_only(path):
    assert private_names(path.read_text("utf-8")) == []


def test_a_private_name_would_be_noticed():
    source = "import recog.jit\nfrom recog import Mesh, io\ndef f():\n from recog.points.groups import x\n recog.scene"
    assert sorted(private_names(source)) == ["recog.io", "recog.jit", "recog.points.groups.x", "recog.scene"]


def test_finding_plugins_imports_nothing_slow():
    script = "import sys, recog.registry; recog.registry.Registry.discover(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "recog_plugins.pps" in loaded
    assert {"hypothesis", "matplotlib", "rich", "scipy.spatial", "scipy.stats", "trimesh"}.isdisjoint(loaded)

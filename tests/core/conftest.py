"""The core is tested through a toy representation, which needs no compiling and whose right answers are exact."""

import importlib
import os
import subprocess
import sys
import time
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest

import recog
from recog.registry import unregister

PLUGIN_FOLDER = Path(__file__).parent / "plugin"
NAMES = ("ant", "bee", "cow")


@pytest.fixture
def spots(monkeypatch):
    """The toy plugin's module, registered in this process."""
    monkeypatch.syspath_prepend(PLUGIN_FOLDER)
    yield recog.register(importlib.import_module("spots_plugin"))
    for name in ("spots", "still", "fatal"):
        unregister(name)


@pytest.fixture
def clouds():
    rng = np.random.default_rng(0)
    return {name: recog.PointCloud(name, rng.uniform(0, 100, (8, 3)).round(2)) for name in NAMES}


@pytest.fixture
def library(spots, clouds):
    return recog.Library.build(clouds.values(), estimators="still")


@pytest.fixture
def folder(tmp_path, monkeypatch, clouds, library):
    """The working directory, with models/*.csv, their `toy.recog`, and scenes/*.csv that show each in turn."""
    monkeypatch.chdir(tmp_path)
    for name in ("models", "scenes"):
        Path(name).mkdir()
    for name, cloud in clouds.items():
        rows = [f"p{i},{x},{y},{z}" for i, (x, y, z) in enumerate(cloud.points)]
        Path(f"models/{name}.csv").write_text("\n".join(["point,x,y,z", *rows]))
    for number in range(30):
        points = clouds[NAMES[number % 3]].points[:, :2]
        np.savetxt(f"scenes/{number:02}.csv", points, delimiter=",", header="x,y", comments="")
    library.save("toy.recog")
    return tmp_path


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """For processes in which the toy plugin and the default scorer are the only ones installed."""
    site = tmp_path_factory.mktemp("site")
    (site / "spots-1.dist-info").mkdir()
    (site / "spots-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: spots\nVersion: 1\n")
    (site / "spots-1.dist-info/entry_points.txt").write_text("[recog]\nspots = spots_plugin\n")
    others = ",".join(entry_points(group="recog").names - {"logistic"})
    paths = filter(None, (str(site), str(PLUGIN_FOLDER), os.environ.get("PYTHONPATH")))
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths), "RECOG_SKIP_PLUGINS": others}


@pytest.fixture
def start(environment):
    """Starts `python -m MODULE ...` in a process group of its own. What still runs after the test is killed."""
    started = []

    def start(*arguments, module="recog", **settings):
        settings = {"env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
        command = [sys.executable, "-m", module, *map(str, arguments)]
        started.append(subprocess.Popen(command, text=True, start_new_session=True, **settings))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def cli(spots, monkeypatch, capfd):
    """Runs the command in this process, and gives its exit status, output and messages."""
    from recog.cli import app

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["recog", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            app.run()
        return (stopped.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def wait_until():
    def wait_until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.01)

    return wait_until

"""Against a real scheduler and workers, each a process of its own on the loopback interface."""

import json
import subprocess
from pathlib import Path

import pytest

import recog

distributed = pytest.importorskip("distributed")

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def test_a_cluster_survives_a_killed_worker_and_names_a_missing_plugin(
    folder, start, environment, cli, wait_until, tmp_path_factory
):
    away = tmp_path_factory.mktemp("away")
    quiet = {"cwd": away, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start("scheduler", *LOCAL, "--port", 0, "--scheduler-file", away / "address", module="dask", **quiet)

    def worker(**settings):
        arguments = "--scheduler-file", away / "address", "--nthreads", 1, "--no-nanny", *LOCAL
        return start("worker", *arguments, module="dask", **quiet, **settings)

    workers = [worker(), worker()]
    wait_until(lambda: (away / "address").exists() and (away / "address").read_text().endswith("}"))
    with distributed.Client(json.loads((away / "address").read_text())["address"], set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        client.register_plugin(distributed.UploadFile(__file__, load=False), "recog-job of a client that was killed")
        recognizer = recog.Recognizer(recog.Library.open("toy.recog"), "still:pause=0.02")
        found = []
        for result in recog.find_all(recognizer, ["scenes"] * 2, client=client):
            found.append((result.scene, result.detections[0].model))
            if len(found) == 10:
                workers[0].kill()
        assert found == [(f"scenes/{n:02}.csv", ("ant", "bee", "cow")[n % 3]) for n in range(30)] * 2
        assert not client.run_on_scheduler(
            lambda dask_scheduler: [n for n in dask_scheduler.worker_plugins if "recog" in n]
        )

        assert cli("find", "toy.recog", "scenes", "--scheduler", client.scheduler.address, "-o", "out")[0] == 0
        assert len(Path("out").read_text().splitlines()) == 30

        workers[1].kill()
        wait_until(lambda: not client.nthreads())
        worker(env=environment | {"PYTHONPATH": ""})
        status, _, messages = cli("find", "toy.recog", "scenes", "--scheduler", client.scheduler.address)
        assert status == 2
        assert "lacks a plugin that this search needs (No module named 'spots_plugin')" in messages


def test_a_lost_scheduler_gets_one_line(folder, start, wait_until, tmp_path_factory):
    away = tmp_path_factory.mktemp("away")
    quiet = {"cwd": away, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    scheduler = start("scheduler", *LOCAL, "--port", 0, "--scheduler-file", away / "address", module="dask", **quiet)
    start("worker", "--scheduler-file", away / "address", "--nthreads", 1, "--no-nanny", *LOCAL, module="dask", **quiet)
    wait_until(lambda: (away / "address").exists() and (away / "address").read_text().endswith("}"))
    address = json.loads((away / "address").read_text())["address"]
    search = start("find", "toy.recog", *["scenes"] * 20, "--estimator", "still:pause=0.05", "--scheduler", address)
    assert search.stdout.readline()
    scheduler.kill()
    messages = [line for line in search.communicate(timeout=120)[1].splitlines() if "no workers yet" not in line]
    assert (search.returncode, messages) == (2, ["recog: the Dask scheduler was lost, or cancelled the work"])

"""Regression runs on a real Ray cluster of two nodes."""

import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import ray_cluster
import regression_kit as kit
from ray_cluster import HEAD, WORKER, wait_for

pytestmark = pytest.mark.full

NAMES = [f"{folder}/{clip}" for folder in ("north", "south") for clip in ("a.mp4", "b.mp4")] + [kit.MARKUP]

# Notes each task, waits while the file hold-NODE is there, and crashes once for each file in crashes/.
WRAPPER = """#!/bin/bash
here=$(dirname "$0")
if [[ $* == *--outcomes=* ]]; then
  recording=${*: -1}
  echo "$NODE|$CUDA_VISIBLE_DEVICES|${recording#*/archive/}" >>"$here/tasks"
  while [[ -e $here/hold-$NODE ]]; do sleep 0.1; done
  for crash in "$here"/crashes/*; do rm "$crash" 2>/dev/null && kill -KILL $$; done
fi
CUDA_VISIBLE_DEVICES= exec beltvision "$@"
"""


@pytest.fixture(scope="module")
def cluster():
    if not importlib.util.find_spec("ray") or not importlib.util.find_spec("beltvision"):
        pytest.skip("Ray or the Python package is absent")
    if not ray_cluster.can_isolate():
        pytest.skip("no network namespace can be made, and Ray would reach for outside hosts")
    with contextlib.closing(ray_cluster.Cluster()) as made:
        made.make_network()
        made.add_node(HEAD, gpu=3)
        yield made


@pytest.fixture(scope="module")
def made_site(tmp_path_factory):
    folder = kit.make_site(tmp_path_factory)
    for name in NAMES:
        (folder / "archive" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / ("b.mp4" if name.endswith("b.mp4") else "a.mp4"), folder / "archive" / name)
    shutil.rmtree(folder / "base")
    kit.beltvision("record", "archive", "--config", "line.toml", "--baseline", "base", "--backend", "cpu", cwd=folder)
    (folder / "wrapper").write_text(WRAPPER)
    (folder / "wrapper").chmod(0o755)
    (folder / "crashes").mkdir()
    return folder


@pytest.fixture(autouse=True)
def site(made_site, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made_site, tmp_path / "site"))


def start(cluster, action, *more, recordings="archive"):
    Path("tasks").write_text("")
    runner = (sys.executable, "-m", "beltvision.ray", action, recordings, "--command", "./wrapper")
    options = ("--config", "line.toml", "--baseline", "base", "--junit", "junit.xml")
    return cluster.start(*runner, *options, *more, folder=Path.cwd(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def finish(runner, code):
    said = runner.communicate(timeout=900)[0].decode()
    assert runner.returncode == code, said
    return said


def tasks():
    """The node, the GPU and the recording of each try."""
    return [tuple(line.split("|")) for line in Path("tasks").read_text().splitlines()]


def verdicts():
    return {case.get("name"): case[0].tag for case in ElementTree.parse("junit.xml").iter("testcase")}


def test_two_nodes_share_the_work_and_one_is_lost_midway(cluster):
    worker = cluster.add_node(WORKER, gpu=5)
    made_here = {path: path.read_bytes() for path in Path("base").rglob("*.baseline")}
    shutil.rmtree("base")
    Path(f"hold-{HEAD}").touch()  # or one node might do it all
    runner = start(cluster, "record")
    wait_for(lambda: len({node for node, _, _ in tasks()}) == 2 or runner.poll() is not None)
    Path(f"hold-{HEAD}").unlink()
    finish(runner, 0)
    assert {(node, gpu) for node, gpu, _ in tasks()} == {(HEAD, "3"), (WORKER, "5")}
    assert sorted(name for _, _, name in tasks()) == sorted(NAMES)
    assert {path: path.read_bytes() for path in Path("base").rglob("*.baseline")} == made_here

    kit.edit_baseline("base/south/b.mp4.baseline", lambda records: records[4]["belt"].update(drift_mm=500))
    Path(f"hold-{WORKER}").touch()
    runner = start(cluster, "check", "--report", "page.html")
    (lost,) = wait_for(lambda: [name for node, _, name in tasks() if node == WORKER])
    wait_for(lambda: list(Path("beltvision-ray").glob("*.outcome")))
    cluster.pull_the_plug(worker)
    said = finish(runner, 1)
    assert [node for node, _, name in tasks() if name == lost] == [WORKER, HEAD]
    assert verdicts() == dict.fromkeys(NAMES, "system-out") | {"south/b.mp4": "failure"}
    assert "frame 4: was 500" in said
    page = Path("page.html").read_text()
    assert "1 different, 4 passed" in page
    assert "data:image/jpeg" in page


def test_a_run_resumes_and_does_again_only_what_changed(cluster):
    runner = start(cluster, "check")
    wait_for(lambda: len(tasks()) >= 3)
    os.kill(ray_cluster.child_of(runner.pid), signal.SIGKILL)
    runner.communicate()
    kept = len(list(Path("beltvision-ray").glob("*.outcome")))
    assert 0 < kept < len(NAMES)
    assert f"{kept} of 5 were done before" in finish(start(cluster, "check", "--resume"), 0)
    assert verdicts() == dict.fromkeys(NAMES, "system-out")

    shutil.copy("b.mp4", "archive/north/a.mp4")
    finish(start(cluster, "check", "--resume"), 1)
    assert [name for _, _, name in tasks()] == ["north/a.mp4"]
    assert "5 of 5" in finish(start(cluster, "check", "--resume"), 1)
    with open("line.toml", "a") as config:
        config.write("[alarms]\noff_delay_s = 77\n")
    assert "0 of 5" in finish(start(cluster, "check", "--resume"), 1)


def test_a_crash_is_tried_again_and_bad_input_is_not(cluster):
    shutil.rmtree("archive/south")
    Path("archive/north/b.mp4").write_text("no video")
    Path("crashes/1").touch()
    finish(start(cluster, "check", "--backend", "cpu", "--tolerance-mm", "0"), 2)
    assert len(tasks()) == 3 + 1
    assert verdicts() == {
        "north/a.mp4": "system-out",
        kit.MARKUP: "system-out",
        "north/b.mp4": "error",
        "south/a.mp4": "skipped",
        "south/b.mp4": "skipped",
    }

    for name in "123":
        Path("crashes", name).touch()
    said = finish(start(cluster, "check", "--retries", "1", "--root", "archive", recordings="archive/north/a.mp4"), 3)
    assert len(tasks()) == 2
    assert "it ended with code -9" in said


def test_a_task_that_no_node_can_take_ends_the_run(cluster):
    assert "No node has 9 CPU" in finish(start(cluster, "check", "--cpus", "9", "--wait", "0"), 3)
    assert "does not exist" in finish(start(cluster, "check", "--model", "absent.model"), 2)

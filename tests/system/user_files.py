"""Makes the files that users bring, and runs the command on them."""

import json
import shlex
import shutil
import subprocess
from dataclasses import dataclass

import pytest

FRAMES, RATE = 30, 15


def tool(folder, line, *more, timeout=300, **options):
    words = shlex.split(line)
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    done = subprocess.run([*words, *more], cwd=folder, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def ffmpeg(folder, arguments):
    tool(folder, "ffmpeg -v error -nostdin -y " + arguments)


def records_in(text):
    return [json.loads(line) for line in text.splitlines()]


def drifts(records):
    return [record["belt"]["drift_mm"] for record in records]


def render_belt(folder, frames=FRAMES):
    """Writes belt.y4m, its last frame as belt.png, and line.toml. Returns each frame's true drift."""
    tool(
        folder,
        f"gst-launch-1.0 belttestsrc num-buffers={frames} config-location=line.toml truth-location=truth.jsonl"
        f" ! video/x-raw,format=I420,width=640,height=360,framerate={RATE}/1 ! y4menc ! filesink location=belt.y4m",
    )
    ffmpeg(folder, "-i belt.y4m -update 1 -compression_level 1 belt.png")
    return drifts(records_in((folder / "truth.jsonl").read_text()))


@dataclass
class Run:
    code: int
    records: list
    complaints: list


def run(folder, name, *options, config="line.toml", before=(), **more):
    done = subprocess.run(
        [*before, "beltvision", "run", name, "--config", config, "--backend", "cpu", "-o", "-", *options],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
        **more,
    )
    assert "CRITICAL" not in done.stderr
    complaints = [line for line in done.stderr.splitlines() if line.startswith("beltvision: ")]
    return Run(done.returncode, records_in(done.stdout), complaints)

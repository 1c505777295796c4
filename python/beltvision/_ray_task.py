"""What a node of the cluster does with one recording."""

from __future__ import annotations

import json
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class TaskFailed(Exception):
    """A failure that another try, or another node, may not have."""


def bare_outcome(name: str, status: str, message: str) -> Json:
    return {"format": "beltvision outcome", "version": 1, "name": name, "status": status, "message": message}


def run_recording(argv: list[str], recording: Json) -> Json:
    node = socket.gethostname()
    with tempfile.TemporaryDirectory(prefix="beltvision-") as folder:
        file = Path(folder) / "outcome.jsonl"
        arguments = [*argv, f"--root={recording['root']}", f"--outcomes={file}", "--", recording["path"]]
        try:
            # Ray has set CUDA_VISIBLE_DEVICES to the task's GPU.
            done = subprocess.run(arguments, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise TaskFailed(f"On {node}, {argv[0]} cannot be run: {error.strerror}. Install it there.") from None
        said = done.stderr.splitlines()
        if not file.exists():
            raise TaskFailed(f"On {node}, it ended with code {done.returncode}. {' '.join(said[-1:])}".strip())
        outcome: Json = json.loads(file.read_bytes())
    if outcome["status"] == "failed":
        raise TaskFailed(f"On {node}: {outcome['message']}")
    outcome["notes"] += [line.removeprefix("beltvision: ") for line in said if line.startswith("beltvision: warning")]
    return outcome

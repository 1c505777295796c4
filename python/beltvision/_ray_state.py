"""The outcomes so far, a file for each, so that a run on the cluster can be resumed."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from ._ray_task import Json

_VERDICTS = ("passed", "different", "recorded")
_Stamps = list[tuple[int, int]]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _stamps(path: Path) -> _Stamps:
    """Sizes and times, because reading an archive again would take as long as checking it."""
    try:
        files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
        return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]
    except OSError:
        return []


class State:
    """`settings` is all that an outcome depends on, besides its recording and baseline."""

    def __init__(self, folder: Path, settings: object, resume: bool) -> None:
        self._folder = folder
        self._settings = settings
        self._before: dict[str, dict[str, _Stamps]] = {}
        self.merged = folder / "outcomes.jsonl"
        folder.mkdir(parents=True, exist_ok=True)
        if not resume:
            for file in folder.glob("*.outcome"):
                file.unlink()

    def to_do(self, recordings: list[Json]) -> list[Json]:
        """Those without a verdict. Files are stamped now, so one that is replaced during the run is done again."""
        for recording in recordings:
            self._before[recording["name"]] = {file: _stamps(Path(recording[file])) for file in ("path", "baseline")}
        return [recording for recording in recordings if not self._has_verdict(recording)]

    def keep(self, recording: Json, outcome: Json) -> None:
        if outcome["status"] == "recorded":
            self._before[recording["name"]]["baseline"] = _stamps(Path(recording["baseline"]))
        self._file(recording).write_text(json.dumps({**outcome, "key": self._key(recording)}))

    def merge(self, recordings: list[Json], others: list[Json]) -> set[str]:
        """Writes all their outcomes to `merged`, and returns the statuses among them."""
        statuses = set()
        kept = (json.loads(self._file(recording).read_bytes()) for recording in recordings)
        with self.merged.open("w") as merged:
            for outcomes in (kept, others):
                for outcome in outcomes:
                    statuses.add(outcome["status"])
                    print(json.dumps(outcome), file=merged)
        return statuses

    def _has_verdict(self, recording: Json) -> bool:
        try:
            outcome = json.loads(self._file(recording).read_bytes())
            return outcome["key"] == self._key(recording) and outcome["status"] in _VERDICTS
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return False  # a file that was cut short is no JSON

    def _file(self, recording: Json) -> Path:
        return self._folder / f"{_digest(recording['name'])}.outcome"

    def _key(self, recording: Json) -> str:
        return _digest([self._settings, recording, self._before[recording["name"]]])

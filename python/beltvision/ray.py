"""Runs "beltvision record" or "check" on a Ray cluster, with a task for each recording.

The recordings, the configuration, the model and the baselines must have the same paths on every node.
"""

from __future__ import annotations

import argparse
import collections
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ._ray_state import State
from ._ray_task import Json, TaskFailed, bare_outcome, run_recording

_TOLERANCES = (
    "tolerance-mm",
    "tolerance-percent",
    "tolerance-deg",
    "tolerance-mm-s",
    "min-iou",
    "max-outliers-percent",
)
_EXIT_CODES = {"different": 1, "bad-input": 2, "failed": 3}
_GPU_SHARE = 0.25  # a short recording keeps only one of a card's decoders busy
_MAX_QUEUED = 2000  # ray.wait takes time for each task that it is given


class Stopped(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="beltvision-ray", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    record = actions.add_parser("record", help="Store a baseline for each recording")
    check = actions.add_parser("check", help="Run recordings again, and compare with their baselines")
    for action in (record, check):
        action.add_argument("recordings", nargs="+", metavar="RECORDING")
        same = action.add_argument_group("as for the beltvision command")
        for name in ("--config", "--model", "--root", "--junit"):
            same.add_argument(name, type=os.path.abspath, metavar="PATH")
        same.add_argument("--baseline", type=os.path.abspath, metavar="DIR", required=True)
        same.add_argument("--backend", type=str.lower, choices=["auto", "cuda", "cpu"], default="auto")
        same.add_argument("--fps", metavar="RATE")
        same.add_argument("--bit-depth", metavar="BITS")
        if action is record:
            same.add_argument("--replace", action="store_true")
        else:
            same.add_argument("--report", type=os.path.abspath, metavar="PATH")
            same.add_argument("--unused", type=str.lower, choices=["warn", "fail", "ignore"], default="warn")
            for name in _TOLERANCES:
                same.add_argument(f"--{name}", metavar="NUMBER")
        add = action.add_argument_group("the cluster").add_argument
        add("--address", default=os.environ.get("RAY_ADDRESS", "auto"), help='HOST:PORT, "auto" or "local"')
        add("--cpus", type=int, default=1, help="Cores for each recording (default: 1)")
        add("--gpus", type=float, help=f"GPUs for each recording (default: {_GPU_SHARE} if the cluster has any)")
        add("--retries", type=int, default=3, help="After a failure, or the loss of a node (default: 3)")
        add("--wait", type=float, default=300, help="Seconds to wait while no node is big enough (default: 300)")
        add("--state", type=Path, default=Path("beltvision-ray"), help="Keeps the outcomes (default: beltvision-ray)")
        add("--resume", action="store_true", help="Leave out what --state has a verdict for, unless it has changed")
        add("--command", default="beltvision", help="The beltvision command, here and on the nodes")
    return parser


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.cpus < 1 or options.retries < 0 or not options.wait >= 0 or not 0 <= (options.gpus or 0) <= 1:
        parser.error("--cpus must be 1 or more, --gpus from 0 to 1, and --retries and --wait 0 or more")
    if os.sep in options.command:
        options.command = os.path.abspath(options.command)
    return options


def _passed_on(options: argparse.Namespace, *names: str) -> list[str]:
    values = {name: getattr(options, name.replace("-", "_"), None) for name in names}
    return [f"--{name}" if value is True else f"--{name}={value}" for name, value in values.items() if value]


def _run_here(options: argparse.Namespace, *arguments: str, capture: bool = False) -> bytes:
    try:
        done = subprocess.run([options.command, *arguments], stdout=subprocess.PIPE if capture else None)
    except OSError as error:
        raise Stopped(2, f"{options.command} cannot be run: {error.strerror}. Install it, or give --command.") from None
    if done.returncode != 0:
        raise Stopped(2 if done.returncode == 2 else 3, "")  # it has said why
    return done.stdout


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise Stopped(2, 'Ray is not installed. Install this package with: pip install ".[ray]"') from None
    try:
        ray.init(address, log_to_driver=False, logging_level="error", include_dashboard=False)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise Stopped(
            2, f'The Ray cluster at "{address}" cannot be joined. Check --address. Ray says: {error}'
        ) from None
    return ray


def _gpus_for_each(ray: Any, options: argparse.Namespace) -> float:
    if options.gpus is not None:
        return float(options.gpus)
    wanted = options.backend == "cuda" or (options.backend == "auto" and ray.cluster_resources().get("GPU", 0) > 0)
    return _GPU_SHARE if wanted else 0


def _on_cluster(options: argparse.Namespace, argv: list[str], recordings: list[Json]) -> Iterator[tuple[Json, Json]]:
    """Each recording with its outcome, as they finish."""
    if not recordings:
        return
    ray = _connect(options.address)
    needs = {"CPU": options.cpus, "GPU": _gpus_for_each(ray, options)}
    task = ray.remote(run_recording).options(
        num_cpus=needs["CPU"],
        num_gpus=needs["GPU"],
        max_retries=options.retries,
        retry_exceptions=[TaskFailed],
        scheduling_strategy="SPREAD",
    )
    waiting = collections.deque(recordings)
    running: dict[Any, Json] = {}
    last_fit = time.monotonic()
    try:
        while waiting or running:
            while waiting and len(running) < _MAX_QUEUED:
                recording = waiting.popleft()
                running[task.remote(argv, recording)] = recording
            finished, _ = ray.wait(list(running), timeout=1)
            for reference in finished:
                recording = running.pop(reference)
                yield recording, _outcome_of(ray, reference, recording["name"])
            if finished or any(_fits(needs, node) for node in ray.nodes()):
                last_fit = time.monotonic()
            elif time.monotonic() - last_fit > options.wait:
                raise Stopped(
                    3,
                    f"No node has {needs['CPU']} CPU and {needs['GPU']:g} GPU for a recording. "
                    "Add one, or change --cpus, --gpus or --backend. Then go on with --resume.",
                )
    except ray.exceptions.RayError as error:
        raise Stopped(3, f"The cluster failed: {error}. Go on with --resume.") from None
    finally:
        ray.shutdown()


def _fits(needs: dict[str, float], node: Json) -> bool:
    return bool(node["Alive"]) and all(node["Resources"].get(name, 0) >= need for name, need in needs.items())


def _outcome_of(ray: Any, reference: Any, name: str) -> Json:
    try:
        return dict(ray.get(reference))
    except ray.exceptions.RayError as error:
        return bare_outcome(name, "failed", str(getattr(error, "cause", error)))


def _run(options: argparse.Namespace) -> int:
    names = ("config", "model", "baseline", "backend", "fps", "bit-depth", "replace", *_TOLERANCES)
    shared = [options.action, *_passed_on(options, *names)]
    # Listing also vets the options and the outputs, before the cluster spends hours.
    listing = _passed_on(options, "root", "unused", "junit", "report")
    plan = json.loads(_run_here(options, *shared, *listing, "--list", "--", *options.recordings, capture=True))
    state = State(options.state, [shared, plan["setup"]], resume=options.resume)
    recordings = plan["recordings"]
    to_do = state.to_do(recordings)
    done = len(recordings) - len(to_do)
    if options.resume:
        print(f"{done} of {len(recordings)} were done before.", flush=True)

    argv = [options.command, *shared, f"--threads={options.cpus}"]
    if options.action == "check":
        argv.append("--unused=ignore")
    for recording, outcome in _on_cluster(options, argv, to_do):
        state.keep(recording, outcome)
        done += 1
        print(f"[{done}/{len(recordings)}] {outcome['status']}: {recording['name']}", flush=True)

    status = "bad-input" if getattr(options, "unused", "") == "fail" else "skipped"
    unused = [bare_outcome(name, status, "It has a baseline, but no recording.") for name in plan["unused"]]
    statuses = state.merge(recordings, unused)
    page = getattr(options, "report", None) or options.state / "report.html"
    _run_here(options, "report", f"--output={page}", *_passed_on(options, "junit"), "--", str(state.merged))
    return max(_EXIT_CODES.get(status, 0) for status in statuses)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit code, which means what it does for the beltvision command."""
    try:
        return _run(_parse(arguments))
    except KeyboardInterrupt:
        stop = Stopped(3, "Interrupted. Go on with --resume.")
    except OSError as error:
        stop = Stopped(3, str(error))
    except Stopped as error:
        stop = error
    if stop.message:
        print(f"beltvision-ray: {stop.message}", file=sys.stderr)
    return stop.code


if __name__ == "__main__":
    sys.exit(main())

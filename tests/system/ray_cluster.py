"""A Ray cluster in network and process namespaces of its own, so that it reaches nothing and leaves nothing behind."""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEAD, WORKER, PORT = "10.77.0.1", "10.77.0.2", 6379
AS_ROOT = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
UNSHARE = ["unshare", *AS_ROOT, "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]


def can_isolate():
    tools = all(shutil.which(tool) for tool in ("unshare", "nsenter", "ip"))
    return tools and subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0


def wait_for(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return value


def child_of(process):
    return int(wait_for(Path(f"/proc/{process}/task/{process}/children").read_text).split()[0])


class Cluster:
    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="ray-"))  # short, for its sockets
        self._holder = subprocess.Popen([*UNSHARE, "bash", "-c", "sleep infinity & wait"])
        self._first = child_of(self._holder.pid)
        child_of(self._first)  # /proc is mounted by now
        self._started = []
        kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self._environment = kept | {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ADDRESS": f"{HEAD}:{PORT}",
            "RAY_TMPDIR": str(self._folder),
            "HOME": str(self._folder),
            # A busy machine starts Ray slowly.
            "RAY_raylet_start_wait_time_s": "120",
            "RAY_agent_register_timeout_ms": "300000",
            "RAY_worker_register_timeout_seconds": "300",
        }

    def start(self, *command, folder="/", env=None, **options):
        user = ["--user", "--preserve-credentials"] if AS_ROOT else []
        enter = ["nsenter", f"--target={self._first}", *user, "--net", "--pid", "--mount", f"--wd={folder}"]
        self._started.append(subprocess.Popen([*enter, *command], env=self._environment | (env or {}), **options))
        return self._started[-1]

    def output_of(self, *command):
        process = self.start(*command, stdout=subprocess.PIPE, text=True)
        said = process.communicate()[0]
        assert process.returncode == 0, command
        return said

    def make_network(self):
        self.output_of("sh", "-ec", f"ip link set lo up; ip addr add {HEAD} dev lo; ip addr add {WORKER} dev lo")
        assert os.readlink(f"/proc/{self._first}/ns/net") != os.readlink("/proc/self/ns/net")
        assert not self.output_of("ip", "route")

    def add_node(self, address, gpu):
        """With one core, and one GPU of this number, which need not exist."""
        role = [f"--address={HEAD}:{PORT}"]
        if address == HEAD:
            role = ["--head", f"--port={PORT}", "--include-dashboard=false", f"--temp-dir={self._folder}/ray"]
        size = ["--num-cpus=1", "--num-gpus=1", "--object-store-memory=100000000"]
        log = self._folder / f"{address}.log"
        with log.open("w") as file:
            node = self.start(
                *(sys.executable, "-u", "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"),
                *(f"--node-ip-address={address}", *role, *size),
                env={"NODE": address, "CUDA_VISIBLE_DEVICES": str(gpu)},
                stdout=file,
                stderr=file,
            )
        wait_for(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node

    def pull_the_plug(self, node):
        """Kills a node's whole tree of processes, with no word to the others."""

        def tree(process):
            try:
                lists = [file.read_text() for file in Path(f"/proc/{process}/task").glob("*/children")]
            except OSError:
                return [process]
            return [process, *(below for child in " ".join(lists).split() for below in tree(int(child)))]

        # Stopped first, so that none of them sees another die and reports it.
        processes = tree(node.pid)[1:]
        for how in (signal.SIGSTOP, signal.SIGKILL):
            for process in processes:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, how)
        node.send_signal(signal.SIGCONT)

    def close(self):
        self._holder.kill()  # the namespace's first process takes all the others with it
        for process in (self._holder, *self._started):
            process.kill()
            process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

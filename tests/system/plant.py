"""The real parts of a plant, on loopback: RTSP cameras, a Mosquitto broker, mbpoll as the PLC, and the service."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from rendered_job import records_in, run

FPS = 10
OK, WARNING, TRIP, BLIND, LATCHED, LEFT, RIGHT = (1 << bit for bit in range(7))
HEARTBEAT, STATE, ALARM, DRIFT_MM, DRIFT_PERCENT, SKEW, WIDTH_MM, WIDTH_PERCENT, SPEED, AGE, COUNT = range(11)
NO_VIDEO, UNKNOWN = 5, -32768


def program(name):
    found = shutil.which(
        name, path=f"{os.environ['PATH']}:/usr/sbin:{Path(shutil.which('beltvision')).parents[1]}/tests"
    )
    return found or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=30, pause=0.03):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(pause)
    return result


def seconds_until(condition):
    start = time.monotonic()
    wait_for(condition)
    return time.monotonic() - start


def whole_lines(file):
    """What another process has written so far. A reader can see the first part of a single write."""
    written = file.read_bytes() if file.exists() else b""
    return written[: written.rfind(b"\n") + 1].decode()


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def toml(plant):
    def table(values):
        return "".join(
            f"{key} = {json.dumps(value, default=str, ensure_ascii=False)}\n" for key, value in values.items()
        )

    text = "version = 1\n" + table({key: value for key, value in plant.items() if isinstance(value, str)})
    text += "".join(f"[{key}]\n{table(value)}" for key, value in plant.items() if isinstance(value, dict))
    return text + "".join(f"[[camera]]\n{table(camera)}" for camera in plant.get("camera", []))


def rendered(size=(640, 360), fps=FPS, options=""):
    caps = f"video/x-raw,format=I420,width={size[0]},height={size[1]},framerate={fps}/1"
    return f"belttestsrc is-live=true {options} ! {caps}"


class Process:
    process = None

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(20)


class Camera(Process):
    def __init__(self, login=()):
        self.port, self.login = free_port(), login
        self.address = f"rtsp://127.0.0.1:{self.port}/stream"

    def start(self, size=(640, 360), fps=FPS, options="", coding=None):
        coding = coding or f"openh264enc complexity=low bitrate={size[0] * 2500} gop-size={fps} ! rtph264pay"
        line = f"{rendered(size, fps, options)} ! {coding} name=pay0"
        self.process = subprocess.Popen(
            [program("rtsp-camera"), str(self.port), line, *self.login], stdout=subprocess.PIPE
        )
        with self.process.stdout as output:
            assert output.readline()
        return self

    def stall(self):
        self.signal(signal.SIGSTOP)


class Broker(Process):
    """It keeps its subscribers' sessions across a restart, as a plant's would."""

    def __init__(self, folder, settings="allow_anonymous true"):
        self.port, self.file = free_port(), folder / "mosquitto.conf"
        self.file.write_text(
            f"user {os.environ.get('USER', 'root')}\npersistence true\npersistence_location {folder}/\nlog_dest none\n"
            f"listener {self.port} 127.0.0.1\n{settings}\n"
        )

    def start(self):
        self.process = subprocess.Popen([program("mosquitto"), "-c", self.file])
        wait_for(lambda: listens(self.port))
        return self


class Subscriber(Process):
    def __init__(self, broker, *options):
        client = ["-h", "127.0.0.1", "-p", str(broker.port), "-q", "1", *map(str, options)]
        self.process = subprocess.Popen(
            [program("mosquitto_sub"), *client, "-c", "-i", f"test-{id(self)}", "-t", "#", "-F", "%j"],
            stdout=subprocess.PIPE,
        )
        self.messages = []
        threading.Thread(target=self.read, daemon=True).start()
        wait_for(lambda: run(program("mosquitto_pub"), *client, "-t", "ready", "-m", "1") and self.on("ready"))

    def read(self):
        with self.process.stdout as lines:
            for line in lines:
                self.messages.append(json.loads(line))

    def on(self, topic):
        return [message["payload"] for message in self.messages if message["topic"] == topic]

    def of(self, camera, kind):
        return [json.loads(payload) for payload in self.on(f"beltvision/{camera}/{kind}") if payload]


class Service(Process):
    def __init__(self, folder, **plant):
        self.http, self.modbus = free_port(), free_port()
        self.file, self.log_file = folder / "plant.toml", folder / "serve.log"
        self.plant = {"http": {}, "modbus": {}, "storage": {}} | plant
        self.plant["http"]["listen"], self.plant["modbus"]["listen"] = f"127.0.0.1:{self.http}", self.modbus
        self.folder = Path(self.plant["storage"].get("folder", folder / "plant-data"))
        self.file.write_text(toml(self.plant))

    def start(self, before=(), **variables):
        started = self.log().count("watching")
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [*before, "beltvision", "serve", self.file], stderr=log, env=os.environ | variables
            )
        wait_for(lambda: self.log().count("watching") > started or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        return self

    def log(self):
        return whole_lines(self.log_file)

    def reload(self, text=None):
        """Returns what the service says of it."""
        self.file.write_text(text or toml(self.plant))
        known = len(self.log())
        self.signal(signal.SIGHUP)
        return wait_for(lambda: re.search(".*reloaded.*", self.log()[known:])).group()

    def get(self, path, body=None):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.http}{path}", body, {"Content-Type": "application/json"}
        )
        try:
            answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, answer.read().decode()

    def record(self, index=0):
        return json.loads(self.get("/api/records")[1])[index]

    def sees(self, index=0):
        return self.record(index)["belt"]["drift_percent"] is not None

    def metric(self, name, camera=None):
        label = f'{{camera="{camera}"[^}}]*}}' if camera else ""
        return float(re.search(f"^beltvision_{name}{label} (.*)", self.get("/metrics")[1], re.MULTILINE).group(1))

    def plc(self, *options, write=()):
        return run(program("mbpoll"), "-1", "-0", "-p", self.modbus, *options, "127.0.0.1", *write, check=False)

    def registers(self, address=100, count=24, table=4):
        answer = self.plc("-t", table, "-r", address, "-c", count)
        assert answer.returncode == 0, answer.stderr
        words = map(int, re.findall(r"^\[\d+\]:\s+(\d+)", answer.stdout, re.MULTILINE))
        return [word - 65536 * (word >> 15) for word in words]

    def count(self):
        high, low = self.registers(100 + COUNT, 2)
        return high << 16 | low & 0xFFFF

    def files(self, camera, pattern):
        return sorted((self.folder / "cameras" / camera).glob(pattern))

    def logged(self, camera):
        return [record for file in self.files(camera, "records/*") for record in records_in(file)]

    def usage(self):
        """Resident megabytes, descriptors and threads."""
        own = Path(f"/proc/{self.process.pid}")
        resident = int((own / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        return resident, len(os.listdir(own / "fd")), len(os.listdir(own / "task"))

    def check_files(self):
        """Every file that it left can be read to its end."""
        for file in self.folder.rglob("*"):
            if file.suffix in (".jsonl", ".state", ".outbox"):
                assert file.read_text().endswith("\n"), file
                assert all(json.loads(line) for line in file.read_text().splitlines() if line.strip())
            elif file.suffix in (".mp4", ".mkv"):
                assert frames_in(file) > 0, file
            else:
                assert file.is_dir() or file.name in ("lock", "filler"), file


def frames_in(clip):
    line = ["filesrc", f"location={clip}", "!", "decodebin", "force-sw-decoders=true", "!", "fakesink", "silent=false"]
    shown = run("gst-launch-1.0", "-v", *line)
    return shown.stdout.count("last-message = chain")


def write_config(path, model=None, **alarms):
    line = f"belttestsrc num-buffers=1 config-location={path} ! video/x-raw,width=640,height=360 ! fakesink"
    run("gst-launch-1.0", *line.split())
    with path.open("a") as file:
        file.write(f"[items]\nmodel = '{model}'\n" if model else "")
        file.write("[alarms]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in alarms.items()))
    return path


def teach(folder):
    """A model of the rendered cartons, from their truth."""
    source = f"belttestsrc num-buffers=3 seed=7 truth-location={folder}/truth"
    line = f"{source} ! video/x-raw,format=I420,width=640,height=360,framerate=1/1 ! jpegenc ! multifilesink"
    run("gst-launch-1.0", *line.split(), f"location={folder}/%d.jpg")
    for truth in records_in(folder / "truth"):
        corners = (
            " ".join(f"{(x + 0.5) / 640} {(y + 0.5) / 360}" for x, y in item["image"]) for item in truth["items"]
        )
        (folder / f"{truth['frame']}.txt").write_text("".join(f"0 {numbers}\n" for numbers in corners))
    (folder / "classes.txt").write_text("carton\n")
    run("beltvision", "train", folder, "--config", write_config(folder / "line.toml"), "-o", folder / "items.model")
    return folder / "items.model"


@contextlib.contextmanager
def running():
    """Gives a function that notes a process, to be killed at the end."""
    processes = []
    try:
        yield lambda process: processes.append(process) or process
    finally:
        for process in reversed(processes):
            process.kill()

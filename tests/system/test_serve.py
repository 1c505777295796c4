"""beltvision serve among real cameras, a real broker and a real Modbus master."""

import base64
import contextlib
import io
import itertools
import json
import os
import signal
import socket
import struct
import threading
import time
import zlib
from datetime import datetime

import numpy as np
import plant as p
import pytest
from PIL import Image
from plant import Broker, Camera, Service, Subscriber, seconds_until, wait_for
from rendered_job import records_in, run


@pytest.fixture
def keep():
    with p.running() as note:
        yield note


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return p.teach(tmp_path_factory.mktemp("lessons"))


def camera_entry(config, source=None, name="a", **more):
    return {"name": name, "source": source or p.rendered(), "config": config, **more}


def test_a_trip_shows_in_the_register_the_event_and_a_clip_within_a_second(tmp_path, keep):
    delay, level, truth = 0.5, 60, tmp_path / "truth.jsonl"
    config = p.write_config(tmp_path / "line.toml", warning_mm=55, trip_mm=level, on_delay_s=delay)
    camera = keep(Camera().start(options=f"truth-location={truth}"))
    broker = keep(Broker(tmp_path).start())
    heard = keep(Subscriber(broker))
    service = Service(
        tmp_path,
        mqtt={"broker": broker.port},
        storage={"before_s": 2, "after_s": 2},
        camera=[camera_entry(config, camera.address)],
    )
    keep(service).start()
    wait_for(service.sees)

    # The camera writes its truth as it renders, up to one frame before that frame is due.
    def true_drift():
        return json.loads(p.whole_lines(truth).splitlines()[-1])["belt"]["drift_mm"]

    wait_for(lambda: true_drift() < 0, pause=0.01)
    earlier, heard_earlier = set(service.files("a", "clips/*-trip.mp4")), len(heard.of("a", "alarm"))
    wait_for(lambda: true_drift() <= -level, pause=0.01)
    signs = {
        "register": lambda: service.registers()[p.ALARM] == p.WARNING | p.TRIP | p.LEFT,
        "event": lambda: [
            e for e in heard.of("a", "alarm")[heard_earlier:] if (e["level"], e["side"]) == ("trip", "left")
        ],
        "clip": lambda: set(service.files("a", "clips/*-trip.mp4")) - earlier,
    }
    start, times = time.monotonic(), {}
    while len(times) < len(signs) and time.monotonic() < start + 10:
        times |= {name: time.monotonic() - start for name, sign in signs.items() if name not in times and sign()}
    (clip,) = signs["clip"]()
    first = tmp_path / "first.mp4"
    first.write_bytes(clip.read_bytes())
    print(
        f"Measured: a trip with a delay of {delay} s shows in",
        ", ".join(f"the {n} after {t:.2f} s" for n, t in times.items()),
    )
    assert times.keys() == signs.keys()
    assert all(delay - 0.2 < seconds < delay + 1 for seconds in times.values())
    (event,) = signs["event"]()
    assert event["clip"] == clip.name
    assert event["drift_mm"] < -level

    def drifts_in(video):
        run("beltvision", "run", video, "--config", config, "-o", tmp_path / "again.jsonl")
        return [record["belt"]["drift_mm"] for record in records_in(tmp_path / "again.jsonl")]

    at_once = drifts_in(first)
    assert at_once[-1] < -level < at_once[0]
    assert 2 * p.FPS <= len(at_once) <= 3 * p.FPS + 5
    wait_for(lambda: clip.stat().st_size > first.stat().st_size)
    assert service.stop() == 0
    whole, its_records = drifts_in(clip), records_in(clip.with_suffix(".jsonl"))
    assert len(whole) - len(at_once) == pytest.approx(2 * p.FPS, abs=5)
    assert [record["belt"]["drift_mm"] for record in its_records][-10:] == pytest.approx(whole[-10:], abs=12)
    assert any(record["frame"] == event["frame"] and record["events"] for record in its_records)
    assert wait_for(lambda: heard.on("beltvision/status")[1:]) == ["offline"]
    service.check_files()


def test_registers_metrics_and_topics_tell_the_same_as_the_record(tmp_path, keep, model):
    name = '../a/#+ "é\\'
    config = p.write_config(tmp_path / "line.toml", model)
    broker = keep(Broker(tmp_path).start())
    heard = keep(Subscriber(broker))
    cameras = [
        camera_entry(config, p.rendered(options="scene=centred"), name),
        camera_entry(config, "/dev/video99", "away", modbus_address=900),
    ]
    service = keep(Service(tmp_path, mqtt={"broker": broker.port, "record_interval_s": 0.5}, camera=cameras).start())
    wait_for(lambda: service.count() > 0 and service.registers()[p.ALARM] == p.OK)

    block = service.registers()
    assert block[p.STATE] == 1
    assert block[p.DRIFT_MM : p.AGE] == pytest.approx([0, 0, 0, 1200, 10000, 500], abs=30)
    assert block[p.COUNT + 1] == block[21] > 0
    assert service.registers(100, 5, table=1) == [1, 0, 0, 0, 0]
    assert service.registers(900, 9, table=3)[1:] == [p.NO_VIDEO, p.BLIND] + [p.UNKNOWN] * 6
    assert service.registers(0, 3)[1:] == [1, 2]
    for address in (0, 100, 900):
        beat = service.registers(address, 1)
        wait_for(lambda: service.registers(address, 1) != beat, 2)  # noqa: B023
    assert "Illegal data address" in service.plc("-r", 190, "-c", 20).stderr
    assert "Illegal function" in service.plc("-t", 0, "-r", 100, write=[1]).stderr
    assert "Illegal function" in service.plc("-t", 4, "-r", 100, write=[1]).stderr

    status, text = service.get("/healthz")
    assert status == 503
    assert f"camera {name}: ok" in text
    assert "camera away: No video. The input /dev/video99 does not exist" in text

    level = "%2E.%2Fa%2F%23%2B %22é%5C"
    assert heard.of(level, "state")[-1]["alarm"]["level"] == "none"
    assert [event["count"] for event in heard.of(level, "item")][:1] == [1]
    times = [datetime.fromisoformat(r["time"]).timestamp() for r in heard.of(level, "record") if r["camera"] == name]
    assert (times[-1] - times[1]) / (len(times) - 2) == pytest.approx(0.5, abs=0.15)
    assert wait_for(lambda: service.files(level, "records/*"))

    metrics = service.get("/metrics")[1]
    service.kill()
    assert wait_for(lambda: heard.on("beltvision/status")[1:]) == ["offline"]
    assert keep(Subscriber(broker)).of("away", "state")[0]["state"] == "no-video"

    parser = pytest.importorskip("prometheus_client.parser")
    samples = [sample for family in parser.text_string_to_metric_families(metrics) for sample in family.samples]
    widths = {s.labels["camera"]: s.value for s in samples if s.name == "beltvision_width_mm"}
    assert widths == {name: pytest.approx(1200, abs=5)}
    assert {s.labels["camera"]: s.value for s in samples if s.name == "beltvision_camera_up"} == {name: 1, "away": 0}


def test_a_latched_trip_survives_a_kill_until_the_plc_resets_it(tmp_path, keep):
    config = p.write_config(tmp_path / "line.toml", warning_mm=20, trip_mm=30, on_delay_s=0, latch=True)
    service = keep(Service(tmp_path, modbus={"allow_reset": True}, camera=[camera_entry(config)]).start())
    wait_for(lambda: service.registers()[p.ALARM] & p.LATCHED)
    time.sleep(0.2)
    service.kill()

    service.plant["camera"][0]["source"] = "/dev/video99"
    service.file.write_text(p.toml(service.plant))
    latched = p.WARNING | p.TRIP | p.LATCHED | p.RIGHT
    assert service.start().registers()[p.ALARM] == latched | p.BLIND
    service.plant["camera"][0]["source"] = p.rendered(options="scene=centred")
    service.reload()
    wait_for(service.sees)
    service.plc("-t", 0, "-r", 100, write=[0])
    time.sleep(1.2)
    assert service.registers()[p.ALARM] == latched
    assert service.plc("-t", 0, "-r", 100, write=[1]).returncode == 0
    wait_for(lambda: service.registers()[p.ALARM] == p.OK)
    assert service.stop() == 0
    assert service.start().registers()[p.ALARM] == p.BLIND


def test_state_of_format_version_1_still_opens(tmp_path, keep, model):
    def write(file, slots, width, value):
        line = f"[3,{zlib.crc32(f'3,{value}'.encode())},{value}]"
        lines = ['{"format":"beltvision-state","version":1}', *(line if i == 3 % slots else "" for i in range(slots))]
        file.write_text("".join(line.ljust(width - 1) + "\n" for line in lines))

    broker = keep(Broker(tmp_path).start())
    heard = keep(Subscriber(broker))
    camera = camera_entry(p.write_config(tmp_path / "line.toml", model, latch=True), "/dev/video99")
    service = keep(Service(tmp_path, mqtt={"broker": broker.port}, camera=[camera]))
    (service.folder / "cameras/a").mkdir(parents=True)
    write(service.folder / "cameras/a/counts.state", 2, 32768, '{"carton":70001,"tray":5}')
    event = '[{"cause":"drift","clip":"","latched":true,"level":"trip","side":"left","utc_ns":1700000000000000000}]'
    write(service.folder / "cameras/a/events.state", 2, 32768, event)
    write(service.folder / "alarms.outbox", 2000, 1024, '["a/alarm",{"level":"trip"}]')
    write(service.folder / "items.outbox", 10000, 1024, '["a/item",{"count":70001}]')
    assert service.start().count() == 70006  # the model no longer has trays
    assert service.registers(120, 2) == [1, 70001 - 65536]
    assert service.record()["alarm"] == {"level": "trip", "side": "left", "latched": True}
    assert wait_for(lambda: heard.of("a", "item")) == [{"count": 70001}]
    assert heard.of("a", "alarm") == [{"level": "trip"}]

    assert wait_for(lambda: heard.of("a", "state"))
    assert service.stop() == 0
    service.file.write_text(p.toml(service.plant | {"camera": [camera | {"name": "renamed"}]}))
    service.start()
    wait_for(lambda: not heard.on("beltvision/a/state")[-1])


def test_the_page_can_be_made_read_only(tmp_path, keep):
    http = {"allow_edit": False, "allow_reset": False}
    service = keep(Service(tmp_path, http=http, camera=[camera_entry(p.write_config(tmp_path / "line.toml"))]).start())
    for call in ("reset", "calibration", "lessons"):
        status, text = service.get(f"/api/{call}", b"{}")
        assert status == 403
        assert "turned off" in text
    assert service.get("/api/history")[0] == 200


def test_a_reload_changes_only_what_differs_and_a_bad_one_nothing(tmp_path, keep):
    config = p.write_config(tmp_path / "line.toml", warning_percent=20, trip_percent=30)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, socket.create_server(("127.0.0.1", 0)) as taken:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(10)
        service = keep(Service(tmp_path, camera=[camera_entry(config)]).start(NOTIFY_SOCKET=str(tmp_path / "notify")))
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        systemd.close()
        wait_for(lambda: service.get("/healthz")[0] == 200)
        dropped = service.metric("frames_dropped_total", "a")  # while a GPU started
        assert "Another beltvision" in run("beltvision", "serve", service.file, check=False).stderr

        assert "not reloaded" in service.reload("version = 1\n[[camera]\n")
        busy = service.plant | {"modbus": {"listen": p.free_port()}, "http": {"listen": taken.getsockname()[1]}}
        assert "Cannot listen" in service.reload(p.toml(busy))
        assert service.metric("plant_file_valid") == 0
        assert service.registers()[p.ALARM] == p.OK

    p.write_config(config, warning_mm=10, trip_mm=500)
    service.plant["camera"].append(camera_entry(config, name="b"))
    service.plant["modbus"]["allow_reset"] = True
    assert "not" not in service.reload()
    config.write_text("half edited")
    wait_for(lambda: service.registers()[p.ALARM] & p.WARNING and service.sees(1))
    assert service.plc("-t", 0, "-r", 200, write=[1]).returncode == 0
    assert service.metric("connections_total", "a") == 1
    assert service.metric("frames_dropped_total", "a") == dropped


def test_passwords_and_tls_work_and_are_told_to_nobody(tmp_path, keep):
    secret = "s3cr@t/#?pw"
    (tmp_path / "password").write_bytes(secret.encode() + b"\r\n")
    for name in ("broker", "stranger"):
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        request += " -addext subjectAltName=IP:127.0.0.1"
        run("openssl", *request.split(), "-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem")
    run(p.program("mosquitto_passwd"), "-b", "-c", tmp_path / "users", "belt", secret)
    settings = f"password_file {tmp_path}/users\ncertfile {tmp_path}/broker.pem\nkeyfile {tmp_path}/broker.key"
    broker = keep(Broker(tmp_path, settings).start())
    heard = keep(Subscriber(broker, "--cafile", tmp_path / "broker.pem", "-u", "belt", "-P", secret))
    camera = keep(Camera(("viewer", secret)).start())
    config = p.write_config(tmp_path / "line.toml")
    cameras = [
        camera_entry(config, camera.address, user="viewer", password_file="password"),
        camera_entry(config, camera.address, "wrong", user="nobody", password_env="PW"),
        camera_entry(config, camera.address + "/{password}", "path", user="viewer", password_env="PW"),
    ]
    mqtt = {
        "broker": f"mqtts://127.0.0.1:{broker.port}",
        "user": "belt",
        "password_env": "PW",
        "ca_file": "stranger.pem",
    }
    service = keep(Service(tmp_path, mqtt=mqtt, camera=cameras).start(PW=secret))
    wait_for(lambda: "certificate verify failed" in service.log() and "refused the login" in service.log())
    mqtt |= {"ca_file": "broker.pem", "user": "nobody"}
    service.reload()
    wait_for(lambda: "not authorised" in service.log())
    assert not heard.on("beltvision/status")
    mqtt["user"] = "belt"
    service.reload()
    wait_for(lambda: any(record["belt"]["state"] == "ok" for record in heard.of("a", "record")))
    assert heard.of("a", "alarm")[0]["level"] == "blind"  # from before there was a connection

    told = [service.get(path)[1] for path in ("/api/records", "/api/status", "/metrics", "/healthz")]
    assert service.stop() == 0
    told += [service.log(), str(heard.messages)]
    told += [file.read_text(errors="replace") for file in service.folder.rglob("*") if file.is_file()]
    assert not any("s3cr" in text for text in told)


def test_dead_and_confused_peers_stall_nothing(tmp_path, keep):
    broker = keep(Broker(tmp_path).start())
    config = p.write_config(tmp_path / "line.toml")
    mqtt = {"broker": broker.port, "record_interval_s": 0.05}
    service = keep(
        Service(tmp_path, mqtt=mqtt, storage={"record_interval_s": 0}, camera=[camera_entry(config)]).start()
    )
    wait_for(lambda: service.sees() and service.metric("mqtt_connected"))
    broker.signal(signal.SIGSTOP)
    # A pipe that nobody reads blocks the writer for good, as a dead disk does.
    log = wait_for(lambda: service.files("a", "records/*"))[0]
    dropped = service.metric("frames_dropped_total", "a")
    os.mkfifo(tmp_path / "pipe")
    os.symlink(tmp_path / "pipe", tmp_path / "link")
    (tmp_path / "link").replace(log)
    request = struct.pack(">HHHBBHH", 1, 0, 6, 1, 3, 100, 100)
    with contextlib.ExitStack() as clients:
        for sent in [request[:5], request * 4000, bytes(range(256)), *[b""] * 20]:
            clients.enter_context(socket.create_connection(("127.0.0.1", service.modbus))).sendall(sent)
        first = service.record()["frame"]
        assert seconds_until(lambda: service.record()["frame"] >= first + 3 * p.FPS) < 4
        assert service.registers()[p.AGE] < 500
    assert service.metric("frames_dropped_total", "a") == dropped


@pytest.mark.parametrize("slow", ["analysis", pytest.param("decoder", marks=pytest.mark.full)])
def test_under_overload_frames_are_dropped_and_counted_and_latency_stays_bounded(tmp_path, keep, model, slow):
    if slow == "analysis":
        source = p.rendered(fps=1) + " ! videoscale ! video/x-raw,width=3840,height=2160 ! imagefreeze is-live=true"
        source += " ! video/x-raw,framerate=2000/1"
    else:
        source = (
            f"rtspsrc latency=200 protocols=tcp location={keep(Camera().start()).address} ! rtph264depay ! h264parse"
        )
        source += " ! openh264dec ! identity sleep-time=200000"
    config = p.write_config(tmp_path / "line.toml", model)
    service = keep(Service(tmp_path, backend="cpu", camera=[camera_entry(config, source)]).start())
    wait_for(service.sees)
    lags = []
    for _ in range(30 if slow == "analysis" else 150):
        if (record := service.record())["frame"] is not None:
            lags.append(time.monotonic() - record["stream_time_ns"] / 1e9)
        time.sleep(0.1)
    assert service.metric("frames_dropped_total", "a") > 20
    assert max(lags) - min(lags) < 2.5
    assert service.metric("connections_total", "a") == 1


@pytest.mark.parametrize("rounds", [2, pytest.param(20, marks=pytest.mark.full)])
def test_a_camera_that_is_killed_or_stalled_comes_back_alone(tmp_path, keep, model, rounds):
    config = p.write_config(tmp_path / "line.toml", model)
    fickle, steady = keep(Camera().start()), keep(Camera().start())
    cameras = [camera_entry(config, fickle.address), camera_entry(config, steady.address, "steady")]
    storage = {"record_interval_s": 0, "before_s": 1, "after_s": 1}
    service = keep(Service(tmp_path, storage=storage, camera=cameras).start())
    wait_for(lambda: service.sees(0) and service.sees(1))
    wait_for(lambda: service.record(1)["alarm"]["level"] != "blind")
    first, dropped = service.record(1)["frame"], service.metric("frames_dropped_total", "steady")
    losses, returns, usage = [], [], []
    for turn, size in zip(range(rounds), itertools.cycle([(960, 540), (640, 360)])):
        for fail in (fickle.kill, fickle.stall):
            fail()
            losses.append(seconds_until(lambda: service.registers()[p.STATE] == p.NO_VIDEO))
            time.sleep(turn % 4 * 1.3 if rounds > 2 else 0)
            if fail == fickle.stall and turn % 2:
                fickle.signal(signal.SIGCONT)
            else:
                fickle.kill()
                fickle.start(size if fail == fickle.kill else (800, 450))
            returns.append(seconds_until(lambda: service.registers()[p.STATE] == 1))
            time.sleep(0.5)
        usage.append(service.usage())
    print(
        f"Measured: {rounds} kills and {rounds} stalls:",
        f"no-video within {max(losses):.2f} s, back within {max(returns):.2f} s;",
        "MB, descriptors and threads: {:.0f}, {}, {} early, and {:.0f}, {}, {} at the end".format(
            *usage[rounds // 4], *usage[-1]
        ),
    )
    assert max(losses) < 3
    assert max(returns) < 5
    if rounds > 2:
        # Descriptors come and go. One that leaked in each round would outgrow that.
        early, late = (list(zip(*part, strict=True)) for part in (usage[4:8], usage[-4:]))
        assert min(late[0]) < min(early[0]) + 10
        assert min(late[1]) <= max(early[1])
        assert min(late[2]) <= min(early[2]) + 2
    assert service.metric("frames_dropped_total", "steady") == dropped
    assert service.stop() == 0

    stamps = [r["stream_time_ns"] for r in itertools.dropwhile(lambda r: r["frame"] != first, service.logged("steady"))]
    assert max(b - a for a, b in itertools.pairwise(stamps)) < 1.5e9 / p.FPS
    story = service.logged("a")
    counts = [record["counts"]["carton"] for record in story]
    ids = [event["id"] for record in story for event in record["events"] if event["type"] == "item-counted"]
    assert counts == sorted(counts)
    assert len(set(ids)) == len(ids) == counts[-1]
    assert [r["frame"] for r in story if r["frame"] is not None] == list(range(story[-1]["frame"] + 1))
    service.check_files()


@pytest.mark.full
@pytest.mark.parametrize("size", [(640, 360), (960, 540)])
def test_a_camera_that_was_knocked_while_it_was_away_does_not_read_as_drift(tmp_path, keep, model, size):
    def goes_on_as(state):
        wait_for(lambda: service.record()["belt"]["state"] == state, 10)
        time.sleep(2)
        return service.record()["belt"]["state"] == state

    camera, config = keep(Camera().start(options="scene=centred")), p.write_config(tmp_path / "line.toml")
    service = keep(Service(tmp_path, camera=[camera_entry(config, camera.address)]).start())
    assert goes_on_as("ok")
    camera.kill()
    camera.start(size, options="scene=centred knock-at=0 knock-percent=2")
    assert goes_on_as("camera-moved")
    p.write_config(config, model, warning_mm=50, trip_mm=90)
    service.reload()
    assert goes_on_as("camera-moved")
    camera.kill()
    camera.start((800, 450), options="scene=centred")
    assert goes_on_as("ok")
    assert "carton" in service.record()["counts"]


def test_the_health_check_says_that_a_camera_has_moved(tmp_path, keep):
    source = p.rendered(options="scene=centred knock-at=1 knock-percent=2")
    service = keep(Service(tmp_path, camera=[camera_entry(p.write_config(tmp_path / "line.toml"), source)]).start())
    wait_for(lambda: "The camera has moved" in service.get("/healthz")[1])
    service.plant["camera"][0]["source"] = p.rendered(options="scene=centred knock-at=0 knock-percent=2")
    assert "not reloaded" not in service.reload()
    wait_for(lambda: service.record()["belt"]["state"] == "camera-moved" and service.record()["frame"] < 3 * p.FPS)


def test_a_camera_that_sends_jpeg_over_http_is_live(tmp_path, keep, model):
    jpeg, fps = io.BytesIO(), 50
    Image.open(model.parent / "0.jpg").save(jpeg, "JPEG")
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (jpeg.tell(), jpeg.getvalue())

    def send(server):
        with contextlib.suppress(OSError), server.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
            start = time.monotonic()
            for frame in range(30 * fps):
                time.sleep(max(0, start + frame / fps - time.monotonic()))
                client.sendall(part)

    def arrived():
        return service.metric("frames_total", "a") + service.metric("frames_dropped_total", "a")

    if run("gst-inspect-1.0", "--exists", "souphttpsrc", check=False).returncode != 0:
        pytest.skip("there is no souphttpsrc")
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=send, args=[server], daemon=True).start()
        camera = camera_entry(p.write_config(tmp_path / "line.toml"), f"http://127.0.0.1:{server.getsockname()[1]}/")
        service = keep(Service(tmp_path, camera=[camera]).start(no_proxy="127.0.0.1"))
        wait_for(service.sees)
        first = arrived()
        assert seconds_until(lambda: arrived() >= first + 2 * fps) < 3  # as a recording, it would take 4 s


def test_a_recording_plays_at_its_own_pace_over_and_over(tmp_path, keep):
    line = f"{p.rendered(options='is-live=false num-buffers=5')} ! jpegenc ! avimux ! filesink"
    run("gst-launch-1.0", *line.split(), f"location={tmp_path}/a belt!.avi")
    service = keep(
        Service(tmp_path, camera=[camera_entry(p.write_config(tmp_path / "line.toml"), "a belt!.avi")]).start()
    )
    first = wait_for(lambda: service.record()["frame"])
    assert seconds_until(lambda: service.record()["frame"] >= first + 2 * p.FPS) == pytest.approx(2.2, abs=0.5)


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if run("mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder, check=False).returncode != 0:
        pytest.skip("a small disk cannot be mounted")
    yield folder
    run("umount", "--lazy", folder)


@pytest.mark.full
def test_nothing_is_lost_when_the_broker_restarts_the_disk_fills_and_the_service_is_killed(
    tmp_path, small_disk, keep, model
):
    config = p.write_config(tmp_path / "line.toml", model, warning_mm=30, trip_mm=60)
    camera = keep(Camera().start(options="speed=900"))
    broker = keep(Broker(tmp_path).start())
    heard = keep(Subscriber(broker))
    storage = {"folder": small_disk, "before_s": 1, "after_s": 1}
    service = keep(
        Service(tmp_path, mqtt={"broker": broker.port}, storage=storage, camera=[camera_entry(config, camera.address)])
    )
    wait_for(service.start().count)
    broker.stop()
    with contextlib.suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    wait_for(lambda: "No space left" in service.get("/healthz")[1])

    alarms_seen, counted = [], 0
    for turn in range(4):
        counts, end = [], time.monotonic() + 4 + 0.37 * turn
        while time.monotonic() < end:
            counts.append((time.monotonic(), service.count()))
            alarms_seen.append(service.record()["alarm"])
        time.sleep(0.05)
        service.kill()
        counted += counts[-1][1] - counts[0][1]
        assert service.start().count() >= max(count for when, count in counts if when < end - 1.1) > counts[0][1]
        if turn == 1:
            broker.start()
            wait_for(lambda: service.metric("mqtt_connected"))
            broker.stop()

    broker.start()
    (small_disk / "filler").unlink()
    wait_for(lambda: service.get("/healthz")[0] == 200, 60)
    final = service.count()
    wait_for(lambda: set(range(1, final + 1)) <= {event["count"] for event in heard.of("a", "item")})
    assert len({event["event_id"] for event in heard.of("a", "item")}) >= counted
    changes = [(alarm["level"], alarm["side"]) for alarm, _ in itertools.groupby(alarms_seen)]
    delivered = ((e["level"], e["side"]) for e in {e["event_id"]: e for e in heard.of("a", "alarm")}.values())
    assert len(changes) > 8
    assert all(change in delivered for change in changes)  # in this order
    assert service.stop() == 0
    service.check_files()


@pytest.mark.full
def test_clips_and_logs_stay_under_the_quota_and_other_files_stay(tmp_path, keep):
    config = p.write_config(tmp_path / "line.toml", warning_mm=30, trip_mm=60, off_delay_s=0)
    storage = {"quota_mb": 1.5, "before_s": 0.5, "after_s": 0.5, "record_interval_s": 0}
    service = keep(Service(tmp_path, storage=storage, camera=[camera_entry(config, keep(Camera().start()).address)]))
    notes = service.folder / "cameras/a/clips/notes.jsonl"
    notes.parent.mkdir(parents=True)
    notes.write_text("[1]\n")
    service.start()
    wait_for(lambda: service.files("a", "clips/*.mp4"))
    oldest = [service.files("a", pattern)[0] for pattern in ("clips/*.mp4", "records/*")]

    def gone_within_quota():
        with contextlib.suppress(FileNotFoundError):
            assert sum(file.stat().st_size for file in service.files("a", "*/2*")) <= 1.5e6
        return not any(file.exists() for file in oldest)

    wait_for(gone_within_quota, 90)
    assert service.stop() == 0
    assert notes.exists()
    assert service.files("a", "clips/*.mp4")
    service.check_files()


@pytest.mark.full
@pytest.mark.parametrize(
    ("coding", "suffix"),
    [("jpegenc ! rtpjpegpay", ".mkv"), ("x265enc speed-preset=ultrafast key-int-max=10 ! rtph265pay", ".mp4")],
)
def test_clips_of_other_codecs_play(tmp_path, keep, coding, suffix):
    if run("gst-inspect-1.0", "--exists", coding.split()[0], check=False).returncode != 0:
        pytest.skip(f"there is no {coding.split()[0]}")
    config = p.write_config(tmp_path / "line.toml")
    camera = keep(Camera().start(coding=coding))
    service = keep(Service(tmp_path, storage={"after_s": 30}, camera=[camera_entry(config, camera.address)]).start())
    clip = wait_for(lambda: service.files("a", f"clips/*-warning{suffix}"))[0]
    at_once = p.frames_in(clip)
    assert service.stop() == 0
    assert p.frames_in(clip) > at_once > p.FPS


def test_eight_cameras_on_the_gpu(tmp_path, keep, model):
    if "will be used" not in run("beltvision", "doctor").stdout:
        (pytest.fail if os.environ.get("BELTVISION_REQUIRE_GPU") else pytest.skip)("there is no GPU")
    scene = Image.open(model.parent / "0.jpg").convert("L")
    fps, size, names = 25, (1280, 720), [f"line-{i}" for i in range(8)]
    config = p.write_config(tmp_path / "line.toml", model)
    cameras = [keep(Camera().start(size, fps, f"seed={i + 1}")) for i in range(8)]
    entries = [camera_entry(config, camera.address, name) for camera, name in zip(cameras, names, strict=True)]
    service = keep(Service(tmp_path, backend="cuda", storage={"before_s": 1, "after_s": 1}, camera=entries).start())
    wait_for(lambda: all(map(service.sees, range(8))), 60)
    time.sleep(2)
    before = [(service.record(i), service.metric("frames_dropped_total", name)) for i, name in enumerate(names)]
    start, latencies = time.monotonic(), []
    cameras[0].kill()
    wait_for(lambda: not service.sees(), 3)
    cameras[0].start((1920, 1080), fps)
    wait_for(service.sees, 5)
    while time.monotonic() < start + 20:
        latencies += [service.metric("latency_seconds", name) for name in names]
        time.sleep(0.1)
    for index, name in list(enumerate(names))[1:]:
        (then, dropped), now = before[index], service.record(index)
        assert now["frame"] - then["frame"] == round((now["stream_time_ns"] - then["stream_time_ns"]) * fps / 1e9) > 490
        assert service.metric("frames_dropped_total", name) == dropped
        assert service.record(index)["counts"]["carton"] > 10
        assert service.record(index)["belt"]["width_mm"] == pytest.approx(1200, abs=3)
    assert service.get("/metrics")[1].count('device="CUDA (NVIDIA') == 8
    for option, shown in (("", (960, 540)), ("&full=1", size)):  # the preview, from the decoder's device memory
        jpeg = json.loads(service.get(f"/api/picture?camera=line-1{option}")[1])["jpeg"]
        picture = Image.open(io.BytesIO(base64.b64decode(jpeg))).convert("L")
        assert picture.size == shown
        assert np.corrcoef(np.ravel(picture.resize((16, 9))), np.ravel(scene.resize((16, 9))))[0, 1] > 0.5
    latencies.sort()
    print(
        "Measured: 8 RTSP cameras on the GPU, none dropped a frame;",
        f"decoder to record {1e3 * latencies[len(latencies) // 2]:.2f} ms,",
        f"99% within {1e3 * latencies[len(latencies) * 99 // 100]:.2f} ms;",
        "{:.0f} MB, {} descriptors, {} threads".format(*service.usage()),
    )
    assert service.stop() == 0
    assert service.files("line-7", "clips/*.mp4")
    service.check_files()

"""The service under load and with bad luck."""

import fcntl
import json
import os
import resource
import socket
import struct
import subprocess
import time

import plant as p
import pytest
from plant import Broker, Camera, Service, Subscriber, wait_for
from rendered_job import run


@pytest.fixture
def keep():
    with p.running() as note:
        yield note


def one_camera(folder, source=None, **alarms):
    return [{"name": "a", "source": source or p.rendered(), "config": p.write_config(folder / "line.toml", **alarms)}]


def storage_of(service):
    return next(line for line in service.get("/healthz")[1].splitlines() if line.startswith("storage"))


def frame(number, body):
    return struct.pack(">HHHB", number, 0, len(body) + 1, 1) + body


def answers_to(service, bodies, piece=None):
    sent = b"".join(frame(number, body) for number, body in enumerate(bodies))
    with socket.create_connection(("127.0.0.1", service.modbus), 10) as plc, plc.makefile("rb") as answers:
        for at in range(0, len(sent), piece or len(sent)):
            plc.sendall(sent[at : at + (piece or len(sent))])
        found = []
        for number in range(len(bodies)):
            header = struct.unpack(">HHHB", answers.read(7))
            assert header[0] == number
            found.append(answers.read(header[2] - 1))
        return found


def test_modbus_loses_no_request_behind_one_that_it_refuses(tmp_path, keep):
    service = keep(Service(tmp_path, modbus={"allow_reset": True}, camera=one_camera(tmp_path)).start())
    read, cameras = bytes.fromhex("0300020001"), bytes.fromhex("03020001")
    others = {
        "2b0e0100": "ab01",  # the device's identification
        "08000012345678": "8801",
        "1000640001020007": "9001",
        "41" + "00" * 200: "c101",
        "83": "8301",
        "03": "8303",
        "0300000000": "8303",
        "030000007e": "8303",
        "03ffff0002": "8302",
        "0300020001aabb": "03020001",
        "0500641234": "8503",
        "050064ff00": "050064ff00",
        "0f0064001001ff": "8f03",
        "0f006400010101": "0f00640001",
    }
    bodies = [body for other in others for body in (bytes.fromhex(other), read)]
    expected = [body for answer in others.values() for body in (bytes.fromhex(answer), cameras)]
    assert answers_to(service, bodies) == expected
    assert answers_to(service, bodies, piece=3) == expected
    with socket.create_connection(("127.0.0.1", service.modbus), 10) as stranger:
        stranger.sendall(b"GET / ")
        assert stranger.recv(99) == b""


def test_modbus_and_mqtt_work_with_over_1024_open_files(tmp_path, keep):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 4096:
        pytest.skip("the limit of open files is too low")
    broker = keep(Broker(tmp_path).start())
    heard = keep(Subscriber(broker))
    service = keep(Service(tmp_path, mqtt={"broker": broker.port}, camera=one_camera(tmp_path)))
    # Every number below the usual limit is taken as it starts.
    crowd = 'ulimit -Sn 2048; for n in {10..1020}; do eval "exec $n</dev/null"; done; ulimit -Sn 1100; exec "$@"'
    service.start(before=["bash", "-c", crowd, "-"])
    assert resource.prlimit(service.process.pid, resource.RLIMIT_NOFILE)[0] >= 4096
    wait_for(lambda: service.registers()[p.STATE] == 1 and heard.of("a", "record"))


@pytest.mark.full
@pytest.mark.parametrize("scheme", ["rtsp", "rtspu"])
def test_64_cameras_outlast_an_outage(tmp_path, keep, scheme):
    camera = keep(Camera().start((320, 180), 2, "scene=centred"))
    broker = keep(Broker(tmp_path).start())
    heard = keep(Subscriber(broker))
    entry = one_camera(tmp_path, camera.address.replace("rtsp", scheme))[0] | {"no_video_s": 3}
    cameras = [entry | {"name": f"c{i}"} for i in range(64)]
    service = keep(Service(tmp_path, backend="cpu", mqtt={"broker": broker.port}, camera=cameras))
    service.start(before=["prlimit", "--nofile=1024:8192"])

    def all_have(state):
        return wait_for(lambda: service.get("/metrics")[1].count(f'state="{state}"}} 1') == 64, 90, pause=1)

    all_have("ok")
    # A slow start is blind too, and that alarm must have ended before the next can begin.
    wait_for(lambda: not service.registers(6400)[p.ALARM] & p.BLIND)
    earlier = len(heard.of("c63", "alarm"))
    files = service.usage()[1]
    camera.stall()
    all_have("no-video")
    time.sleep(10)
    assert service.registers(6400)[p.STATE] == p.NO_VIDEO
    camera.kill()
    camera.start((320, 180), 2, "scene=centred")
    all_have("ok")
    assert service.registers(6400)[p.STATE] == 1
    wait_for(lambda: [state["state"] for state in heard.of("c63", "state")][-1] == "ok")
    assert "no-video" in [event["cause"] for event in heard.of("c63", "alarm")[earlier:]]
    assert service.usage()[1] < files + 64
    start = time.monotonic()
    assert service.stop() == 0
    print(f"Measured: 64 cameras over {scheme}: {files} open files, and a stop in {time.monotonic() - start:.1f} s")
    assert "CRITICAL" not in service.log()


def test_the_log_keeps_its_rate(tmp_path, keep):
    line = f"{p.rendered(fps=1, options='is-live=false num-buffers=4')} ! jpegenc ! multifilesink"
    run("gst-launch-1.0", *line.split(), f"location={tmp_path}/%d.jpg")
    source = f"multifilesrc location={tmp_path}/%d.jpg loop=true caps=image/jpeg,framerate=25/1"
    cameras = one_camera(tmp_path, source, warning_mm=10, trip_mm=40, on_delay_s=0, off_delay_s=0)
    service = keep(Service(tmp_path, storage={"after_s": 0, "before_s": 0}, camera=cameras).start())
    start = time.monotonic()
    wait_for(lambda: len(json.loads(service.get("/api/events")[1])) > 45)
    assert 10 < service.log().count("alarm ") <= 21 + (time.monotonic() - start) / 10


@pytest.mark.parametrize("deleted", ["cameras/a", "cameras/a/events.state", "."])
def test_a_latched_trip_is_kept_after_its_folder_was_deleted(tmp_path, keep, deleted):
    cameras = one_camera(tmp_path, warning_percent=20, trip_percent=30, latch=True)
    service = keep(Service(tmp_path, camera=cameras).start())
    wait_for(service.sees)
    run("rm", "-r", (service.folder / deleted).resolve())
    p.write_config(tmp_path / "line.toml", warning_percent=0.1, trip_percent=0.2, latch=True)
    service.reload()
    wait_for(lambda: service.registers()[p.ALARM] & p.LATCHED)
    wait_for(lambda: [file for file in service.files("a", "events.state") if '"latched":true' in file.read_text()])
    assert storage_of(service) == "storage: ok"
    assert "Another beltvision" in run("beltvision", "serve", service.file, check=False).stderr
    service.kill()
    p.write_config(tmp_path / "line.toml", warning_percent=20, trip_percent=30, latch=True)
    assert service.start().registers()[p.ALARM] & p.LATCHED


@pytest.mark.parametrize("has_run", [True, False])
def test_it_watches_on_a_disk_that_cannot_be_written_and_catches_up(tmp_path, keep, has_run):
    broker = keep(Broker(tmp_path).start())
    heard = keep(Subscriber(broker))
    cameras = one_camera(tmp_path, warning_percent=0.1, trip_percent=0.2, latch=True)
    disk = tmp_path / "disk"
    disk.mkdir()
    service = keep(Service(tmp_path, mqtt={"broker": broker.port}, storage={"folder": disk / "data"}, camera=cameras))
    if has_run:
        service.start()
        wait_for(lambda: service.registers()[p.ALARM] & p.LATCHED)
        assert service.stop() == 0
    run("chmod", "-R", "a-w", disk)
    as_a_user = [p.program("setpriv"), "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    service.start(before=as_a_user if os.geteuid() == 0 else [])
    assert "Permission denied" in storage_of(service)
    assert bool(service.registers()[p.ALARM] & p.LATCHED) or not has_run
    wait_for(lambda: service.sees() and any(event["latched"] for event in heard.of("a", "alarm")))
    assert "storage: Cannot write" in service.log()

    run("chmod", "-R", "u+w", disk)
    wait_for(lambda: [file for file in service.files("a", "events.state") if '"latched":true' in file.read_text()])
    assert service.stop() == 0
    service.check_files()


def test_the_quota_deletes_only_what_the_service_wrote_and_nobody_touched(tmp_path, keep):
    stamp = "20260131T220303.792Z"
    kept = [
        f"a/clips/{stamp}-trip-keep.mp4",
        f"a/clips/{stamp}-keep.mp4",
        f"a/clips/{stamp}.mp4",
        f"a/clips/for-the-insurer/{stamp}-trip.mp4",
        f"a/saved/{stamp}-trip.mp4",
        f"a/{stamp}-trip.mp4",
        f"a/records/{stamp}-trip.mp4",
        f"a-copy/clips/{stamp}-trip.mp4",
        f"a-copy/clips/{stamp}-trip.jsonl",
        f"a/clips/{stamp}-blind.mp4",
    ]
    deleted = [f"a/clips/{stamp}-trip.mp4", f"a/records/{stamp}.jsonl", f"removed/records/{stamp}.jsonl"]
    service = keep(Service(tmp_path, storage={"quota_mb": 1}, camera=one_camera(tmp_path)))
    for name in kept + deleted:
        file = service.folder / "cameras" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text((json.dumps({"camera": name.split("/")[0].removesuffix("-copy")}) + "\n") * 80000)
    (service.folder / "cameras" / kept[-1]).chmod(0o444)
    service.start()
    wait_for(lambda: not any((service.folder / "cameras" / name).exists() for name in deleted))
    assert service.stop() == 0
    assert [name for name in kept if not (service.folder / "cameras" / name).exists()] == []


def test_a_source_that_cannot_be_interrupted_holds_up_neither_a_reload_nor_the_stop(tmp_path, keep):
    os.mkfifo(tmp_path / "pipe")
    stuck = one_camera(tmp_path, f"filesrc location={tmp_path}/pipe")
    service = keep(Service(tmp_path, camera=stuck).start())
    service.plant["camera"] = one_camera(tmp_path)
    assert "not reloaded" not in service.reload()
    wait_for(service.sees)
    assert service.stop() == 0
    assert "without waiting for the source of a" in service.log()


@pytest.mark.full
def test_it_stops_though_nobody_reads_its_log(tmp_path, keep):
    service = keep(Service(tmp_path, camera=one_camera(tmp_path)))
    unread, log = os.pipe()
    os.write(log, bytes(fcntl.fcntl(log, fcntl.F_GETPIPE_SZ)))
    service.process = subprocess.Popen(["beltvision", "serve", service.file], stderr=log)
    wait_for(lambda: p.listens(service.http) and service.sees())
    assert service.stop() == 3
    os.close(unread)
    os.close(log)


def test_a_camera_without_times_takes_its_rate_from_the_plant_file(tmp_path, keep):
    line = f"{p.rendered(options='is-live=false num-buffers=30 scene=centred')} ! jpegenc ! filesink"
    run("gst-launch-1.0", *line.split(), f"location={tmp_path}/belt.mjpeg")
    (entry,) = one_camera(tmp_path, "belt.mjpeg")
    service = keep(Service(tmp_path, camera=[entry | {"fps": p.FPS}, entry | {"name": "b"}]).start())
    assert wait_for(lambda: service.record()["belt"]["speed_mm_s"]) == pytest.approx(500, rel=0.03)
    wait_for(lambda: "camera b: Its source states no frame rate" in service.log())
    assert service.stop() == 0
    assert "camera a: Its" not in service.log()
    assert {record["belt"]["speed_mm_s"] for record in service.logged("b")} == {None}

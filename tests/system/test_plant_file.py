"""beltvision serve --check."""

import os
import re

import pytest
from plant import toml, write_config
from rendered_job import run

SECRET = "hunter2"
CAMERA = {"name": "a", "source": "rtsp://127.0.0.1:1/stream", "config": "line.toml"}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    write_config(folder / "line.toml")
    write_config(folder / "crossed.toml", warning_percent=20)
    write_config(folder / "untaught.toml", model="gone.model")
    (folder / "password").write_bytes(b"\xef\xbb\xbf" + SECRET.encode() + b"\r\n\r\n")

    def checked(plant):
        text = plant if isinstance(plant, str) else toml({"camera": [CAMERA]} | plant)
        (folder / "plant.toml").write_text(text)
        result = run(
            "beltvision", "serve", "--check", folder / "plant.toml", check=False, env=os.environ | {"PW": SECRET}
        )
        assert SECRET not in result.stdout + result.stderr
        assert not (folder / "plant-data").exists()
        return result

    return checked


def camera(**changes):
    return {"camera": [CAMERA | changes]}


@pytest.mark.parametrize(
    "plant",
    [
        {"http": {}, "modbus": {}, "mqtt": {}, "storage": {}},
        {"backend": "CPU", "modbus": {"listen": "[::1]:502"}, "http": {"listen": "0.0.0.0:80", "token_env": "PATH"}},
        {"mqtt": {"broker": "MQTTS://localhost/", "user": "u", "password_file": "password", "topic": "works/belts/"}},
        camera(source="/dev/video9"),
        camera(source=" belttestsrc "),
        camera(source="v4l2src device=/dev/video9 ! image/jpeg,width=1280"),
        camera(source="rtsp://127.0.0.1:1/live?user=u&password={password}", password_env="PW"),
    ],
)
def test_good_files_pass(check, plant):
    result = check(plant)
    assert result.returncode == 0, result.stderr
    assert "is valid" in result.stdout


@pytest.mark.parametrize(
    ("plant", "message"),
    [
        ("version = 2", "Update beltvision"),
        ("version = 1", r"\[\[camera\]\]"),
        ("version = 1\n[camera]\nname = 'a'", "two brackets"),
        ({"modbsu": {}}, "modbus"),
        ({"backend": "gpu"}, '"cuda"'),
        ({"http": {"listen": "0.0.0.0:8080"}}, "token"),
        ({"modbus": {"listen": "plc:99999"}}, "line 3.*an IP address"),
        ({"modbus": {"listen": 0}}, "line 3.*above 0"),
        ({"http": {"listen": "belts.example:80"}}, "line 3.*an IP address"),
        ({"mqtt": {"broker": f"mqtt://u:{SECRET}@localhost"}}, "a host and a port"),
        ({"mqtt": {"topic": "a/#"}}, "without"),
        ({"mqtt": {"password_env": "PW"}}, '"user" is missing'),
        ({"mqtt": {"ca_file": "line.toml"}}, "PEM"),
        ({"storage": {"quota_mb": "2 GB"}}, "without quotes or a unit"),
        ({"storage": {"before_s": 61}}, "from 0 to 60"),
        ({"camera": [CAMERA, CAMERA | {"name": "A"}]}, "no other camera"),
        ({"camera": [CAMERA | {"modbus_address": 200}, CAMERA | {"name": "b"}]}, "both have the Modbus address 200"),
        ({"camera": [CAMERA | {"name": str(i)} for i in range(65)]}, "from 1 to 64"),
        (camera(name="a\nb"), "one line"),
        (camera(source=f"rtsp://u:{SECRET}@127.0.0.1/"), "password_env"),
        (camera(source=f"rtspsrc location=rtsp://127.0.0.1/ user-pw={SECRET} ! rtph264depay"), "password_env"),
        (camera(source=f"rtsp://127.0.0.1/?user=u&Password={SECRET}"), "password_env"),
        (camera(source=f"rtsp://127.0.0.1/user=admin_password={SECRET}_channel=1.sdp"), "password_env"),
        (f"version = 1\n[[camera]]\nsource = rtsp://u:{SECRET}@127.0.0.1/", "line 3.*Put text in quotes"),
        (camera(password=SECRET), "password_env"),
        (camera(password_env=SECRET), "environment variable"),
        (camera(password_file=SECRET), "text file that exists"),
        (camera(source="belt.mp4"), 'camera "a".*belt.mp4 does not exist'),
        (camera(source="rtps://127.0.0.1/"), "cannot read rtps://"),
        (camera(source="belttestsrc ! nothing"), 'no element "nothing"'),
        (camera(config="crossed.toml"), "above the trip level"),
        (camera(config="untaught.toml"), "gone.model does not exist"),
    ],
)
def test_bad_files_are_refused_with_the_cause(check, plant, message):
    result = check(plant)
    assert result.returncode == 2
    assert re.search(message, result.stderr), result.stderr


def test_a_file_of_version_1_still_opens(source_folder):
    file = source_folder / "tests/fixtures/plant/plant-1.toml"
    said = run("beltvision", "serve", "--check", file, env=os.environ | {"PW": SECRET * 4}).stdout
    assert "camera line-1: rtsp://127.0.0.1:8554/stream, Modbus registers from 700" in said

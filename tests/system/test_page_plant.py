"""The edits that the page refuses under `beltvision serve`."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import plant
import pytest
from page_server import Client, render, until


@pytest.fixture
def site(tmp_path):
    """Starts a service with a camera for each configuration, all on one still picture."""
    calibration, (truth,) = render(tmp_path, "scene=centred seed=4")

    def start(*configs, **http):
        cameras = [{"name": f"c{i}", "source": "belt.png", "config": config} for i, config in enumerate(configs)]
        service = plant.Service(tmp_path, http=http, camera=cameras)
        client = Client(keep(service).start().http)
        client.service, client.calibration, client.truth = service, calibration, truth
        return client

    with plant.running() as keep:
        yield start


def test_a_held_trip_is_not_freed_by_saving_where_resets_are_off(site, tmp_path):
    with (tmp_path / "true.toml").open("a") as config:
        config.write("[alarms]\nwarning_percent = 1\ntrip_percent = 2\non_delay_s = 0\n")
    page = site("true.toml", allow_reset=False)
    true = page.calibration | {"picture": page.freeze()}
    page.ask("POST", "calibration", true | {"latch": False})
    page.ask("POST", "calibration", true | {"corners": [[x + 12, y] for x, y in true["corners"]], "latch": True})
    until(lambda: page.camera()["record"]["alarm"]["latched"])
    assert "free the trip" in page.ask("POST", "calibration", true | {"latch": False}, 403)["error"]
    page.ask("POST", "calibration", true)
    assert page.next_record()["alarm"]["latched"]
    assert not page.ask("GET", "status")["allow_reset"]


def test_a_file_that_two_cameras_share_is_not_edited(site, tmp_path):
    (tmp_path / "link.toml").symlink_to("true.toml")
    page = site("true.toml", "link.toml")
    for call in ("calibration", "lessons"):
        assert "a copy of its own" in page.ask("POST", call, status=409, camera="c1")["error"]


def test_a_reload_during_teaching_is_not_undone(site, tmp_path):
    shutil.copy(tmp_path / "true.toml", tmp_path / "other.toml")
    page = site("true.toml")
    items = [{"class": "carton", "corners": page.truth["items"][len(page.truth["items"]) // 2]["image"]}]
    with ThreadPoolExecutor() as pool:
        teaching = pool.submit(page.ask, "POST", "lessons", {"picture": page.freeze(), "items": items}, 409)
        until((tmp_path / "true-lessons/images/0001.png").exists)
        page.service.plant["camera"][0]["config"] = "other.toml"
        page.service.reload()
        assert "reloaded" in teaching.result()["error"]
    assert page.ask("GET", "lessons")["folder"] == "other-lessons"

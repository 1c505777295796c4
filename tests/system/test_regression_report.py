"""The page and the XML of regression runs, and beltvision report."""

import base64
import io
import json
import os
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
import regression_kit as kit
from regression_kit import MARKUP, beltvision, read_lines

FIXTURE = Path(__file__).parents[1] / "fixtures/version-1.baseline"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data + "\n"

    def all(self, tag, style=None):
        return [attrs for name, attrs in self.tags if name == tag and style in (None, attrs.get("class"))]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A check of a recording that passes, and of one with markup in its name whose frame 6 has another drift."""
    folder = kit.make_site(tmp_path_factory)
    shutil.copy(folder / "b.mp4", folder / MARKUP)
    setup = ("--config", "line.toml", "--baseline", "base")
    beltvision("record", MARKUP, *setup, cwd=folder)

    def edit(records):
        records[6]["belt"]["drift_mm"] += 25
        records[6]["items"][0]["class"] = "<script>alert(2)</script>"

    kit.edit_baseline(folder / f"base/{MARKUP}.baseline", edit)
    outputs = ("--report", "page.html", "--junit", "junit.xml", "--outcomes", "outcomes.jsonl")
    beltvision("check", "a.mp4", MARKUP, *setup, *outputs, code=1, cwd=folder)
    beltvision("run", "raw.mkv", "--config", "line.toml", "-o", "results.jsonl", cwd=folder)
    return folder


def test_markup_stays_text(site):
    page = Page(site / "page.html")
    assert MARKUP in page.text
    assert "<script>alert(2)</script>" in page.text
    assert not page.all("img") + page.all("script")
    case = ElementTree.parse(site / "junit.xml").find("*/testcase")
    assert case.get("name") == MARKUP
    assert "<script>alert(2)</script>" in case.find("failure").text


def test_a_name_that_is_not_text_still_gives_valid_files(site, tmp_path):
    name = tmp_path / os.fsdecode(b"\xff\x01\n\xef\xbf\xbe.mp4")
    shutil.copy(site / "a.mp4", name)
    setup = (name, "--config", site / "line.toml", "--baseline", "base")
    beltvision("record", *setup, cwd=tmp_path)
    beltvision("check", *setup, "--junit", "junit.xml", "--report", "page.html", cwd=tmp_path)
    assert ElementTree.parse(tmp_path / "junit.xml").find("*/testcase").get("name") == "\ufffd" * 4 + ".mp4"
    assert "\ufffd" * 4 in Page(tmp_path / "page.html").text


def test_the_page_shows_both_runs_and_the_worst_frame_and_needs_no_other_file(site):
    page = Page(site / "page.html")
    links = [attrs[key] for _, attrs in page.tags for key in ("href", "src") if key in attrs]
    assert all(link.startswith(("#", "data:")) for link in links)
    assert "Frame 6, at 0.20 s" in page.text
    assert len(page.all("image")) == len(page.all("use")) == 1
    assert len(page.all("polygon", "marked")) == 2
    then, now = (page.all("path", f"line {run}")[0]["d"].split("L") for run in ("baseline", "now"))
    assert [frame for frame in range(kit.FRAMES) if then[frame] != now[frame]] == [6]


def test_outcomes_merge_into_the_same_page_and_xml(site, tmp_path):
    parts = []
    for number, line in enumerate((site / "outcomes.jsonl").read_text().splitlines()):
        parts.append(tmp_path / f"{number}.jsonl")
        parts[-1].write_text(line)
    beltvision("report", *reversed(parts), "-o", "page.html", "--junit", "junit.xml", cwd=tmp_path)
    for name in ("page.html", "junit.xml"):
        assert (tmp_path / name).read_text() == (site / name).read_text()


def test_a_merged_recording_is_skipped_only_if_no_shard_ran_it(site, tmp_path):
    shards = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for shard in shards:
        options = ("--config", "line.toml", "--baseline", "base", "--outcomes", shard)
        beltvision("check", f"{shard.stem}.mp4", *options, cwd=site)
    assert "2 passed, 2 skipped." in beltvision("report", *shards)


def test_another_recording_is_noticed(site, tmp_path):
    def report(file, recording, code=0):
        return beltvision("report", file, "--recording", recording, "-o", tmp_path / "page.html", cwd=site, code=code)

    report("base/a.mp4.baseline", "a.mp4")
    assert "another file" in report("base/a.mp4.baseline", "b.mp4", code=2)
    assert "may not fit" in report("results.jsonl", "b.mp4")
    assert "may not fit" not in report("results.jsonl", site / "raw.mkv")


def test_a_large_archive_lists_all_and_illustrates_those_that_differ_first(site, tmp_path):
    outcomes = {outcome["status"]: outcome for outcome in read_lines(site / "outcomes.jsonl")}
    with (tmp_path / "many.jsonl").open("w") as file:
        for number in range(200):
            print(json.dumps(outcomes["passed" if number < 197 else "different"] | {"name": f"{number}"}), file=file)
    beltvision("report", "many.jsonl", cwd=tmp_path)
    page = Page(tmp_path / "many.html")
    assert "3 different, 197 passed" in page.text
    assert [len(page.all(tag)) for tag in ("details", "image")] == [50, 3]
    assert len(page.all("span", "badge good")) == 197 + 47


def test_a_single_run_shows_the_picture_of_its_largest_drift(site):
    image = pytest.importorskip("PIL.Image")
    beltvision("report", "results.jsonl", "--recording", "raw.mkv", cwd=site)
    page = Page(site / "results.html")
    drifts = [record["belt"]["drift_mm"] for record in read_lines(site / "results.jsonl")]
    worst = drifts.index(max(drifts, key=abs))
    assert f"{min(drifts):.1f} to {max(drifts):.1f} mm" in page.text
    assert f"Frame {worst}," in page.text

    jpeg = base64.b64decode(page.all("image")[0]["href"].split(",")[1])
    shown = image.open(io.BytesIO(jpeg)).convert("L").tobytes()[135 * kit.WIDTH :][: kit.WIDTH]
    raw = (site / "raw.yuv").read_bytes()
    rows = [raw[len(raw) // kit.FRAMES * frame + 135 * kit.STRIDE :][: kit.WIDTH] for frame in range(kit.FRAMES)]
    errors = [sum(abs(a - (b - 16) * 255 / 219) for a, b in zip(shown, row, strict=True)) for row in rows]
    assert errors.index(min(errors)) == worst
    assert min(errors) < sum(abs(a - b) for a, b in zip(shown, rows[worst], strict=True))  # not washed out


def test_an_hour_makes_a_small_page_that_keeps_a_spike_of_one_frame(tmp_path):
    with (tmp_path / "hour.jsonl").open("w") as file:
        for frame in range(36_000):
            belt = {"drift_mm": 80 if frame == 23_457 else 0, "drift_percent": 8 if frame == 23_457 else 0}
            print(json.dumps({"schema": 1, "frame": frame, "stream_time_ns": frame * 10**8, "belt": belt}), file=file)
        file.write('{"schema": 1, "fra')
    assert "last line of hour.jsonl is cut short" in beltvision("report", "hour.jsonl", cwd=tmp_path)
    assert (tmp_path / "hour.html").stat().st_size < 50_000
    page = Page(tmp_path / "hour.html")
    assert "Frame 23457, at 0:39:05" in page.text
    assert len(set(re.findall(r"V([\d.]+)", page.all("path", "line only")[0]["d"]))) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("schema,camera\n1,\n", "does not hold records as JSON Lines"),
        ('{"schema": 2, "belt": {}}\n', "has schema 2"),
        ('{"schema": 1, "belt": {}}\n[]\n', "Line 2 of x.jsonl is not a record"),
        ('{"format": "beltvision outcome", "version": 1, "name": 5}\n', "not a whole outcome"),
        ('{"format": "beltvision outcome", "version": 2}\n', "has format version 2"),
    ],
)
def test_what_cannot_be_drawn_is_refused(tmp_path, text, message):
    (tmp_path / "x.jsonl").write_text(text)
    assert message in beltvision("report", "x.jsonl", code=2, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["x.jsonl"]


def test_a_baseline_of_format_1_always_opens(tmp_path):
    beltvision("report", FIXTURE, "-o", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    for fact in ("3 records", "ok in 3 frames", "tiny.mkv (SHA-256", "items.model (SHA-256"):
        assert fact in page.text
    assert page.all("polygon", "item")


@pytest.mark.full
@pytest.mark.parametrize("width", [1280, 420])
def test_the_page_in_a_browser(site, width):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("chromedriver is absent")
    options = webdriver.ChromeOptions()
    for flag in ("--headless=new", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get((site / "page.html").as_uri())
        assert browser.find_element("tag name", "h2").text == MARKUP
        assert not browser.find_elements("css selector", "img, script")
        assert not browser.get_log("browser")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        then, now = (svg.rect for svg in browser.find_elements("css selector", ".exhibit svg"))
        assert min(then["height"], now["height"]) > 100
        assert (then["y"] == now["y"]) == (width > 1000)

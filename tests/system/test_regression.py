"""beltvision record and check."""

import json
import math
import random
import re
import shutil
import signal
import subprocess
import time
import zlib
from pathlib import Path
from xml.etree import ElementTree

import pytest
import regression_kit as kit
from regression_kit import FRAMES, HEIGHT, STRIDE, WIDTH, beltvision, edit_baseline, read_lines

SETUP = ("--config", "line.toml", "--baseline", "base")


@pytest.fixture(autouse=True)
def site(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(kit.make_site(tmp_path_factory))


def record(*arguments, **more):
    return beltvision("record", *arguments, *SETUP, **more)


def check(*arguments, **more):
    return beltvision("check", *arguments, *SETUP, "--unused", "ignore", **more)


def fields_that_differ():
    (outcome,) = read_lines("outcomes.jsonl")
    return {field["first"]["field"]: (field["first"]["frame"], field["frames"]) for field in outcome["fields"]}


def raw_frames():
    data = Path("raw.yuv").read_bytes()
    size = len(data) // FRAMES
    return [data[i * size : (i + 1) * size] for i in range(FRAMES)]


def test_a_baseline_holds_the_records_of_a_run_and_passes_exactly():
    beltvision("run", "a.mp4", "--config", "line.toml", "-o", "results.jsonl")
    records = [frame["record"] for frame in read_lines("base/a.mp4.baseline")[1:-1]]
    assert records == read_lines("results.jsonl")
    assert len(records) == FRAMES
    assert all(record["items"] and record["belt"]["state"] == "ok" for record in records)
    assert "3 passed. Compared exactly." in check("a.mp4", "b.mp4", "raw.mkv", "--jobs", 3, "--threads", 2)


def test_recording_again_gives_the_same_bytes():
    before = Path("base/a.mp4.baseline").read_bytes()
    record("a.mp4", "./a.mp4")
    assert Path("base/a.mp4.baseline").read_bytes() == before


def test_the_hash_is_of_the_luma_alone_without_its_padding():
    def tile(frame, row, column):
        rows = range(HEIGHT * row // 4, HEIGHT * (row + 1) // 4)
        left, right = WIDTH * column // 4, WIDTH * (column + 1) // 4
        return zlib.crc32(b"".join(frame[y * STRIDE + left : y * STRIDE + right] for y in rows))

    wanted = ["".join(f"{tile(frame, *divmod(i, 4)):08x}" for i in range(16)) for frame in raw_frames()]
    assert [frame["luma"] for frame in read_lines("base/raw.mkv.baseline")[1:-1]] == wanted


def test_another_h264_decoder_gives_the_same_hash():
    if read_lines("base/a.mp4.baseline")[0]["made_with"]["decoder"] == "openh264dec":
        pytest.skip("there is only one H.264 decoder")
    check("a.mp4", "--backend", "cpu", "--report", "page.html", env={"GST_PLUGIN_FEATURE_RANK": "openh264dec:MAX"})
    assert "openh264dec" in Path("page.html").read_text()


def test_a_baseline_from_the_gpu_passes_exactly_on_the_cpu():
    tried = subprocess.run(["beltvision", "run", "raw.mkv", "--config", "line.toml"], capture_output=True, text=True)
    kit.needs_gpu("back end  CUDA" in tried.stdout, "there is no GPU")
    kit.needs_gpu(kit.has_element("nvh264dec"), "GStreamer's nvh264dec is absent")
    kit.launch(f"{kit.camera('seed=4 nuisances=all', frames=90)} ! {kit.H264} ! filesink location=c.mp4", ".")
    clips = ("a.mp4", "b.mp4", "c.mp4")
    record(*clips, "--backend", "cuda", "--jobs", 3)
    made_with = read_lines("base/c.mp4.baseline")[0]["made_with"]
    assert made_with["decoder"] == "nvh264dec"
    assert made_with["backend"].startswith("CUDA")
    assert "90 frames the same" in check(*clips, "--backend", "cpu", "--report", "page.html")
    assert re.search(r"nvh264dec</td><td>(openh264dec|avdec_h264)", Path("page.html").read_text())

    # The report's pictures come from frames in CUDA memory.
    edit_baseline("base/c.mp4.baseline", lambda records: records[5]["belt"].update(drift_mm=999))
    check("c.mp4", "--backend", "cuda", "--report", "page.html", code=1)
    assert "data:image/jpeg" in Path("page.html").read_text()


@pytest.mark.parametrize(
    ("x", "y", "place"),
    [(0, 0, "x 0 to 119, y 0 to 66"), (WIDTH - 1, HEIGHT - 1, "x 361 to 481, y 202 to 269")],
)
def test_one_pixel_in_a_corner_fails_and_is_placed(x, y, place):
    video = bytearray(Path("raw.mkv").read_bytes())
    video[video.index(raw_frames()[7]) + y * STRIDE + x] ^= 1
    Path("raw.mkv").write_bytes(video)
    said = check("raw.mkv", code=1)
    assert f"raw.mkv: Differences in 1 of {FRAMES} frames, first in frame 7" in said
    assert f"frame 7, within {place}" in said
    assert "not the file that the baseline was made from" in said
    assert place in check("raw.mkv", "--tolerance-mm", 0)


def test_a_changed_decoder_is_reported_as_that():
    if not kit.has_element("avdec_mjpeg"):
        pytest.skip("there is only one JPEG decoder")
    kit.launch(f"{kit.camera('seed=2', frames=3)} ! jpegenc ! avimux ! filesink location=j.avi", ".")
    record("j.avi")
    # The command insists on jpegdec, so it is shown every plugin but that one.
    about = subprocess.run(["gst-inspect-1.0", "jpeg"], capture_output=True, text=True).stdout
    plugins = Path(re.search(r"Filename\s+(\S+)", about)[1]).parent
    Path("plugins").mkdir()
    for name in ("avi", "coreelements", "libav", "playback", "typefindfunctions", "videoconvertscale"):
        Path(f"plugins/libgst{name}.so").symlink_to(plugins / f"libgst{name}.so")
    said = check("j.avi", code=1, env={"GST_PLUGIN_SYSTEM_PATH": "plugins", "GST_REGISTRY": "./registry.bin"})
    assert "The decoder has changed, for the file is the same: it was jpegdec, and is avdec_mjpeg" in said


def test_a_calibrated_corner_that_moved_by_a_pixel_is_named():
    text = Path("line.toml").read_text()
    x = re.search(r"corners = \[\[([\d.]+)", text)[1]
    Path("line.toml").write_text(text.replace(x, str(float(x) + 1), 1))
    said = check("a.mp4", code=1)
    assert "The configuration has changed: belt.corners.far_left was" in said
    assert re.search(r"belt\.drift_mm in \d+ frames, first in frame 0", said)
    assert "decode" not in said


def test_comments_and_line_ends_are_no_change():
    for path, start in (("line.toml", b"\xef\xbb\xbf# ours\n"), ("base/a.mp4.baseline", b"\xef\xbb\xbf")):
        Path(path).write_bytes((start + Path(path).read_bytes() + b"\n").replace(b"\n", b"\r\n"))
    assert "changed" not in check("a.mp4")


def test_another_model_is_named_and_may_pass_within_tolerances():
    shutil.copy("line.toml", "kept.toml")
    kit.teach(Path.cwd(), 5, "other.model")
    shutil.copy("kept.toml", "line.toml")
    said = check("a.mp4", "--model", "other.model", code=1)
    assert re.search(r"The model has changed: it was items.model \(SHA-256 \w+\), and is other.model", said)
    assert re.search(r"items\.score in \d+ frames, first in frame 0, worst in \d+: carton \d+ was", said)
    assert "belt." not in said
    assert "The model has changed" in check("a.mp4", "--model", "other.model", "--max-outliers-percent", 100)


def test_a_changed_setting_fails_an_exact_check_even_if_no_record_differs():
    with open("line.toml", "a") as config:
        config.write("[alarms]\noff_delay_s = 77\n")
    assert "alarms.off_delay_s was not set, and is 77" in check("a.mp4", code=1)
    check("a.mp4", "--tolerance-mm", 0)


def test_items_are_paired_by_overlap_and_not_by_order():
    def shuffle(records):
        assert max(len(record["items"]) for record in records) > 2
        for seed, record in enumerate(records):
            random.Random(seed).shuffle(record["items"])

    edit_baseline("base/a.mp4.baseline", shuffle)
    check("a.mp4")
    edit_baseline("base/a.mp4.baseline", lambda records: records[3]["items"].pop(0))
    edit_baseline("base/a.mp4.baseline", lambda records: records[5]["items"][0]["box_mm"].__setitem__(0, 9000))
    check("a.mp4", "--outcomes", "outcomes.jsonl", code=1)
    assert fields_that_differ() == {"items.new": (3, 2), "items.missing": (5, 1)}


@pytest.mark.parametrize(
    ("field", "option"),
    [("drift_mm", "--tolerance-mm"), ("skew_deg", "--tolerance-deg"), ("width_mm", "--tolerance-mm")],
)
def test_a_tolerance_holds_up_to_its_value(field, option):
    edit_baseline("base/a.mp4.baseline", lambda r: r[4]["belt"].update({field: round(r[4]["belt"][field] + 0.3, 3)}))
    check("a.mp4", option, 0.3)
    assert "(-0.3)" in check("a.mp4", option, 0.29, "--outcomes", "outcomes.jsonl", code=1)
    assert fields_that_differ() == {f"belt.{field}": (4, 1)}


def test_the_overlap_is_that_of_turned_boxes():
    def slide_along_itself(records):
        item = max(records[2]["items"], key=lambda item: abs(math.sin(math.radians(2 * item["angle_deg"]))))
        x, y, w, h = item["box_mm"]
        angle = math.radians(item["angle_deg"])
        item["box_mm"] = [x + w / 9 * math.cos(angle), y + w / 9 * math.sin(angle), w, h]  # IoU is 8/10
        item["angle_deg"] -= 180  # the same box

    edit_baseline("base/a.mp4.baseline", slide_along_itself)
    check("a.mp4", "--min-iou", 0.799)
    check("a.mp4", "--min-iou", 0.801, "--outcomes", "outcomes.jsonl", code=1)
    assert fields_that_differ() == {"items.iou": (2, 1)}


def test_no_tolerance_hides_a_state_an_unknown_value_or_a_count():
    def edit(records):
        records[1]["alarm"]["level"] = "trip"
        records[2]["belt"]["drift_mm"] = None

    edit_baseline("base/a.mp4.baseline", edit)
    check("a.mp4", "--tolerance-mm", 1000, "--max-outliers-percent", 16, "--outcomes", "outcomes.jsonl", code=1)
    assert fields_that_differ() == {"alarm.level": (1, 1), "belt.drift_mm": (2, 1)}
    check("a.mp4", "--max-outliers-percent", 17)  # 2 of 12
    edit_baseline("base/a.mp4.baseline", lambda records: records[-1]["counts"].update(carton=99))
    assert "counts.carton" in check("a.mp4", "--max-outliers-percent", 100, code=1)


def test_any_changed_value_is_found_at_its_frame_and_field():
    def leaves(value, path):
        if not isinstance(value, dict):
            return [path]
        return [leaf for key in value for leaf in leaves(value[key], (*path, key))]

    wanted = {}

    def edit(records):
        chance = random.Random(1)
        for *parents, key in leaves(records[0], ()):
            frame = chance.randrange(FRAMES)
            holder = records[frame]
            for parent in parents:
                holder = holder[parent]
            if key != "items":
                holder[key] = holder[key] + 0.001 if type(holder[key]) in (int, float) else chance.choice([[1], "x", 7])
                wanted[".".join([*parents, key])] = (frame, 1)

    edit_baseline("base/a.mp4.baseline", edit)
    check("a.mp4", "--outcomes", "outcomes.jsonl", code=1)
    assert len(wanted) > 20
    assert fields_that_differ() == wanted


@pytest.mark.parametrize("frames", [FRAMES - 2, FRAMES + 2])
def test_another_length_fails_whatever_the_tolerance(frames):
    kit.launch(f"{kit.camera('seed=2', frames)} ! matroskamux ! filesink location=raw.mkv", ".")
    assert f"It has {frames} frames, and its baseline {FRAMES}" in check(
        "raw.mkv", "--max-outliers-percent", 100, code=1
    )


def test_bad_files_do_not_stop_the_rest_and_junit_has_them_all():
    Path("0 noise.mp4").write_bytes(random.Random(1).randbytes(5000))
    shutil.copy("a.mp4", "new.mp4")
    said = record("0 noise.mp4", "absent.mp4", "new.mp4", "--jobs", 1, code=2)
    assert "2 bad input, 1 recorded" in said
    assert sorted(path.name for path in Path("base").iterdir()) == [
        f"{name}.baseline" for name in ("a.mp4", "b.mp4", "new.mp4", "raw.mkv")
    ]

    shutil.copy("a.mp4", "b.mp4")
    said = beltvision("check", "0 noise.mp4", "a.mp4", "b.mp4", "new.mp4", *SETUP, "--junit", "junit.xml", code=2)
    assert "It has no baseline" in said
    assert "no recording was given for 1 baseline: raw.mkv" in said
    suite = ElementTree.parse("junit.xml").find("testsuite")
    assert [suite.get(total) for total in ("tests", "failures", "errors", "skipped")] == ["5", "1", "1", "1"]
    assert {case.get("name"): case[0].tag for case in suite} == {
        "0 noise.mp4": "error",
        "a.mp4": "system-out",
        "b.mp4": "failure",
        "new.mp4": "system-out",
        "raw.mkv": "skipped",
    }
    assert "belt.left.position_mm" in suite.find("*/failure").text
    assert "b.mp4: It has a baseline, but no" in beltvision("check", "a.mp4", *SETUP, "--unused", "fail", code=2)


def test_namesakes_never_share_a_baseline():
    for folder, clip in (("archive/north", "a.mp4"), ("archive/south", "b.mp4")):
        Path(folder).mkdir(parents=True)
        shutil.copy(clip, f"{folder}/belt.mp4")
    both = ("archive/north/belt.mp4", "archive/south/belt.mp4")
    assert "Add --root archive" in record(*both, code=2)
    record(both[0])
    assert "made from another file of this name" in record(both[1], code=2)
    assert "not the file that the baseline was made from" in check(both[1], code=1)
    record(both[1], "--replace")

    record(*both, "--root", "archive")
    Path("archive").rename("moved")
    assert "2 passed" in check("moved/")
    assert "south/belt.mp4: 12 frames the same" in check("moved/south/belt.mp4", "--root", "moved")
    assert "does not lie below" in check("a.mp4", "--root", "moved", code=2)


def test_a_folder_of_stills_is_one_recording():
    shutil.copy("teach-1/0.png", "teach-1/1.png")
    record("teach-1/")
    assert "teach-1: 2 frames the same" in check("teach-1")
    Path("teach-1/1.png").rename("teach-1/2.png")
    assert "was 1.png, is 2.png" in check("teach-1", code=1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "it is empty"),
        (lambda text: "version https://git-lfs\n", "does not start as a baseline"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text[: text.rindex('{"frames"')], f"cut short after {FRAMES} frames"),
        (lambda text: text.replace('"frame":5', '"frame":6'), "checksum is wrong"),
        (lambda text: text.replace('"luma":"', '"luma":"z', 1), "line 2 is not a frame"),
        (lambda text: text.replace('"camera":null', '"camera":' + "[" * 10**5 + "]" * 10**5, 1), "line 2 is not"),
        (lambda text: text + text, "comes after its end"),
    ],
)
def test_a_damaged_baseline_is_bad_input_and_can_be_recorded_again(damage, message):
    path = Path("base/a.mp4.baseline")
    whole = path.read_text()
    path.write_text(damage(whole))
    said = check("a.mp4", code=2)
    assert "base/a.mp4.baseline is damaged" in said
    assert message in said
    if message in ("it is empty", "checksum is wrong"):
        record("a.mp4")
        assert path.read_text() == whole


def test_a_newer_format_is_neither_misread_nor_overwritten():
    path = Path("base/a.mp4.baseline")
    path.write_text(path.read_text().replace('"version":1', '"version":2', 1))
    assert "has format version 2" in check("a.mp4", code=2)
    assert "has format version 2" in record("a.mp4", code=2)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_record_leaves_the_baseline_as_it_was(how):
    long_clip = f"{kit.camera('seed=2', 1)} ! imagefreeze num-buffers=1000 ! {kit.H264} ! filesink location=a.mp4"
    Path("a.mp4").rename("short.mp4")
    kit.launch(long_clip, ".")
    before = {path: path.read_bytes() for path in Path("base").iterdir()}
    with subprocess.Popen(["beltvision", "record", "a.mp4", *SETUP, "--replace"], stdout=subprocess.DEVNULL) as child:
        while not any(draft.stat().st_size for draft in Path("base").glob("*.part")):
            assert child.poll() is None
            time.sleep(0.005)
        child.send_signal(how)
    assert child.returncode == (3 if how == signal.SIGINT else -how)
    assert {path: path.read_bytes() for path in before} == before
    if how == signal.SIGKILL:
        Path("short.mp4").rename("a.mp4")
        record("a.mp4")
    assert set(Path("base").iterdir()) == set(before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--report", "b.mp4"), "named like an input"),
        (("--junit", "line.toml"), "would destroy it"),
        (("--junit", "absent/junit.xml"), "Cannot write the JUnit file"),
        (("--min-iou", "nan"), "must be from 0 to 1"),
        (("--tolerance-mm", "-1"), "must be from 0"),
        (("--model", "absent.model"), "does not exist"),
        (("/dev/null",), "cannot be played twice"),
    ],
)
def test_bad_usage_is_refused(arguments, message):
    assert message in check("a.mp4", *arguments, code=2)


def test_the_list_names_recordings_and_baselines_and_writes_nothing():
    plan = json.loads(beltvision("check", "a.mp4", *SETUP, "--list"))
    assert [(entry["name"], entry["baseline"]) for entry in plan["recordings"]] == [
        ("a.mp4", str(Path("base/a.mp4.baseline").absolute()))
    ]
    assert plan["unused"] == ["b.mp4", "raw.mkv"]


def test_linked_folders_are_followed_and_a_broken_link_is_bad_input():
    for folder in ("archive", "disk"):
        Path(folder).mkdir()
    shutil.copy("a.mp4", "disk")
    shutil.copy("b.mp4", "archive")
    Path("archive/north").symlink_to("../disk")
    Path("disk/back").symlink_to("../archive")
    assert "2 recorded" in record("archive")
    assert Path("base/north/a.mp4.baseline").exists()
    Path("disk").rename("unmounted")
    assert "1 bad input, 1 passed" in check("archive", "--junit", "junit.xml", code=2)
    assert ElementTree.parse("junit.xml").find(".//error").get("type") == "bad-input"

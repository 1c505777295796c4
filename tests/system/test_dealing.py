"""Several decoders, and encoders, must give just what one gives: on the CPU, and with NVDEC.

A GPU machine may have no ffmpeg. BELTVISION_CLIPS then names a folder whose dealing/ was filled by dealing_clips.py.
"""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import dealing_clips as made
import pytest
from PIL import Image
from test_decoding import backend  # noqa: F401
from user_files import RATE, ffmpeg, records_in, run, tool


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    if "BELTVISION_CLIPS" in os.environ:
        return Path(os.environ["BELTVISION_CLIPS"]).resolve() / "dealing"
    folder = tmp_path_factory.mktemp("dealing")
    made.make(folder)
    return folder


def command(clips, line):
    """Its exit code, its warnings and errors, and how many pictures of each file came from side decoders."""
    environment = os.environ | {"GST_DEBUG": "beltdecoders:5", "GST_DEBUG_NO_COLOR": "1"}
    done = subprocess.run(
        ["beltvision", *line.split(), "--config", "line.toml"],
        cwd=clips,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "CRITICAL" not in done.stderr
    dealt = {}
    for decoder, pictures, which in re.findall(r"<(\S+)> (\d+) pictures by (a side|the main)", done.stderr):
        dealt[decoder] = dealt.get(decoder, 0) + (int(pictures) if which == "a side" else 0)
    return done.returncode, re.findall("^beltvision: .*", done.stderr, re.MULTILINE), list(dealt.values())


FEW = ["b-frames.mp4", "h265.mkv", "late-gap.h264", "new-pps.h264", "open-gop.mp4"]
OTHERS = sorted({*made.SOUND, *made.UNCUT, *made.FAULTY} - {*FEW})


@pytest.mark.parametrize("names", [FEW, pytest.param(OTHERS, marks=pytest.mark.full)], ids=["few", "others"])
def test_records_pictures_and_warnings_are_those_of_one_decoder(clips, backend, names, tmp_path):  # noqa: F811
    line = f"record {' '.join(names)} --backend {backend} -j 1 --threads 1 --baseline {tmp_path}/{{0}} --decoders {{0}}"
    code, warnings, dealt = command(clips, line.format(1))
    assert (code, dealt) == (0, [])
    *said, dealt = command(clips, line.format(3))
    assert said == [code, warnings]
    for name, pictures in zip(names, dealt, strict=True):
        one, several = ((tmp_path / count / f"{name}.baseline").read_text().splitlines() for count in "13")
        assert several == one, name
        if name in made.UNCUT:
            assert pictures == 0, name
        # GStreamer 1.22's NVDEC never lets go of the frames that it held at a new size, and so keeps the rest.
        elif (name, backend) != ("resized.h264", "cuda"):
            assert pictures >= (made.FRAMES // 2 if name in made.SOUND else made.GOP), name


def test_losses_after_side_decoders_give_the_same_records(clips, backend, tmp_path):  # noqa: F811
    """Unlike record, run does not start again with one decoder."""
    for name in "late-gap.h264", "cut.ts":
        line = f"run {name} --backend {backend} --threads 1 -o {tmp_path}/{{0}} --decoders {{0}}"
        (*one, _), (*several, dealt) = (command(clips, line.format(count)) for count in (1, 3))
        assert (several, dealt[0] >= 3 * made.GOP) == (one, True)
        assert (tmp_path / "3").read_text() == (tmp_path / "1").read_text()


def test_ctrl_c_and_a_full_disk_end_it_in_good_order(clips, tmp_path):
    (tmp_path / "long.h264").write_bytes((clips / "no-pts.h264").read_bytes() * 100)
    line = ["beltvision", "run", tmp_path / "long.h264", "--config", "line.toml", "--decoders", "3", "-o"]
    with subprocess.Popen([*line, "-"], cwd=clips, stdout=subprocess.PIPE, text=True) as child:
        text = "".join(child.stdout.readline() for _ in range(3 * made.GOP))
        child.send_signal(signal.SIGINT)
        times = [record["stream_time_ns"] for record in records_in(text + child.stdout.read())]
    assert (child.returncode, 3 * made.GOP < len(times) < 50 * made.FRAMES) == (0, True)
    assert times == pytest.approx([n * 1e9 / RATE for n in range(len(times))], abs=1e4)
    done = subprocess.run([*line, "/dev/full"], cwd=clips, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "/dev/full" in done.stderr) == (3, True)


@pytest.mark.parametrize("sound", [5, 50, 100])
def test_a_file_that_breaks_off_gives_every_picture_before_the_break(clips, backend, tmp_path, sound):  # noqa: F811
    data = (clips / "b-frames.mp4").read_bytes()
    size = data.find(b"stsz") + 16 + 4 * sound
    (tmp_path / "broken.mp4").write_bytes(data[:size] + b"\x7f\0\0\0" + data[size + 4 :])
    for count in 1, 3:
        line = f"run {tmp_path}/broken.mp4 --backend {backend} -o {tmp_path}/{count} --decoders {count}"
        code, said, _ = command(clips, line)
        assert (code, "failed partway" in said[-1]) == (3, True)
    assert len(records_in((tmp_path / "1").read_text())) == sound
    assert (tmp_path / "3").read_text() == (tmp_path / "1").read_text()


def test_a_baseline_of_a_file_with_a_gap_is_that_of_one_decoder(clips, backend, tmp_path):  # noqa: F811
    line = f"record hole.mkv --backend {backend} --baseline {tmp_path} --decoders 3"
    code, said, dealt = command(clips, line)
    assert (code, "has no frames from" in said[0], dealt[0] > 0) == (0, True, True)
    assert command(clips, f"check hole.mkv --backend {backend} --baseline {tmp_path} --decoders 1")[0] == 0


def test_a_pipe_keeps_its_one_decoder(clips):
    with subprocess.Popen(["cat", clips / "no-pts.h264"], stdout=subprocess.PIPE) as cat:
        result = subprocess.run(
            ["beltvision", "run", "/dev/stdin", "--config", "line.toml", "--decoders", "3", "-o", "-"],
            cwd=clips,
            stdin=cat.stdout,
            env=os.environ | {"GST_DEBUG": "beltdecoders:5"},
            capture_output=True,
            text=True,
        )
    assert (len(records_in(result.stdout)), "beltdecoders" in result.stderr) == (made.FRAMES, False)


def test_stills_keep_their_order_and_their_faults(clips, tmp_path):
    picture = Image.open(clips / "belt.png").convert("RGB")
    for number in range(12):
        # The large ones take longest, and are overtaken.
        size = (1280, 720) if number % 4 == 1 else (320, 180)
        picture.rotate(number / 10).resize(size).save(tmp_path / f"{number:02}.jpg")
    os.truncate(tmp_path / "03.jpg", 1000)
    (tmp_path / "07.jpg").write_text("no picture")
    one, several = (run(clips, tmp_path, "--decoders", count) for count in "18")
    assert several == one
    assert (len(one.records), "2 of the 12 stills were left out" in one.complaints[0]) == (10, True)


def test_the_video_has_every_frame_in_its_place(clips, tmp_path):
    shutil.copy(clips / "line.toml", tmp_path)
    ffmpeg(
        tmp_path, f"-f lavfi -i nullsrc=s=320x180:r={RATE},geq=lum=40+2*N:cb=128:cr=128 -frames:v 100 -qp 0 ramp.mp4"
    )
    assert run(tmp_path, "ramp.mp4", "--video", "out.mp4").code == 0
    packets = json.loads(tool(tmp_path, "ffprobe -v error -show_packets -of json out.mp4"))["packets"]
    assert [float(packet["pts_time"]) for packet in packets] == pytest.approx([n / RATE for n in range(100)], abs=1e-3)
    ffmpeg(tmp_path, "-xerror -i out.mp4 -vf crop=8:8:iw/2:ih*2/3 -f rawvideo levels")
    assert list((tmp_path / "levels").read_bytes()[::96]) == pytest.approx([40 + 2 * n for n in range(100)], abs=2.5)


def test_the_video_goes_on_at_another_rate_and_interlacing(clips, tmp_path):
    shutil.copy(clips / "line.toml", tmp_path)
    parts = {"a": "r=25", "b": "r=10", "c": "r=25 -flags +ilme+ildct"}
    for name, options in parts.items():
        ffmpeg(tmp_path, f"-f lavfi -i testsrc=s=320x180:{options} -frames:v 20 -pix_fmt yuv420p {name}.h264")
    (tmp_path / "all.h264").write_bytes(b"".join((tmp_path / f"{name}.h264").read_bytes() for name in parts))
    result = run(tmp_path, "all.h264", "--video", "out.mp4")
    packets = json.loads(tool(tmp_path, "ffprobe -v error -show_packets -of json out.mp4"))["packets"]
    assert (result.code, len(result.records), len(packets)) == (0, 60, 60)

"""Videos and stills as cameras, phones and recorders leave them. ffmpeg and Pillow make them from a rendered belt."""

import os
import shutil
import subprocess

import pytest
from PIL import Image, ImageOps
from user_files import FRAMES, RATE, drifts, ffmpeg, render_belt, run, tool

CLOSE_MM = 1  # the belt moves up to 4 mm a frame
ENCODERS = {
    "h264": "libx264 -preset veryfast -crf 18 -g 10",
    "h265": "libx265 -preset ultrafast -crf 18 -x265-params log-level=none:keyint=10",
    "mjpeg": "mjpeg -q:v 3",
}
# MPEG-TS has no place for MJPEG.
KINDS = [f"{c}.{e}" for c in ENCODERS for e in ("mp4", "mkv", "avi", "ts") if (c, e) != ("mjpeg", "ts")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recordings")


@pytest.fixture(scope="module")
def truth(folder):
    drift = render_belt(folder)
    for codec, encoder in ENCODERS.items():
        ffmpeg(folder, f"-i belt.y4m -c:v {encoder} silent-{codec}.mp4")
        options = {
            "mp4": "-movflags faststart",
            "avi": "-bsf:v hevc_mp4toannexb -vtag HEVC" if codec == "h265" else "",
        }
        outputs = " ".join(
            f"-map 0 -map 1 -c:v copy -c:a aac -b:a 16k {options.get(name.split('.')[1], '')} {name}"
            for name in KINDS
            if name.startswith(codec)
        )
        # The sound comes first, and outlasts the picture.
        ffmpeg(folder, f"-f lavfi -i sine=d=3:r=8000 -i silent-{codec}.mp4 {outputs}")
    return drift


def assert_whole(result, truth):
    assert (result.code, result.complaints) == (0, [])
    assert drifts(result.records) == pytest.approx(truth, abs=CLOSE_MM)


def seconds(records):
    return [(record["stream_time_ns"] - records[0]["stream_time_ns"]) / 1e9 for record in records]


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_is_measured(folder, truth, name):
    result = run(folder, name)
    assert_whole(result, truth)
    # The sound's lead-in holds the first frame back or not, depending on the container.
    assert seconds(result.records[1:]) == pytest.approx([i / RATE for i in range(FRAMES - 1)], abs=2e-3)


@pytest.mark.parametrize("name", KINDS)
def test_a_file_that_is_cut_short_gives_its_start_and_a_warning(folder, truth, name):
    whole = (folder / name).read_bytes()
    (folder / f"cut-{name}").write_bytes(whole[: len(whole) * 6 // 10 | 1])
    result = run(folder, f"cut-{name}")
    assert result.code == 0
    assert any(f"cut-{name} is cut short" in line for line in result.complaints)
    assert FRAMES // 3 < len(result.records) < FRAMES * 3 // 4
    assert drifts(result.records[:10]) == pytest.approx(truth[:10], abs=CLOSE_MM)


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.ts", "mjpeg.avi"])
def test_zeros_in_place_of_frames_are_noticed(folder, truth, name):
    whole = (folder / name).read_bytes()
    start, end = len(whole) * 4 // 10, len(whole) * 6 // 10
    (folder / f"gap-{name}").write_bytes(whole[:start] + bytes(end - start) + whole[end:])
    assert any("has no frames from" in line for line in run(folder, f"gap-{name}").complaints)
    (folder / f"padded-{name}").write_bytes(whole[:end] + bytes(188 * 2000 - end % 188))
    assert any("is cut short" in line for line in run(folder, f"padded-{name}").complaints)


@pytest.mark.parametrize("extension", ["mp4", "mkv", "ts"])
def test_a_variable_frame_rate_keeps_its_times(folder, truth, extension):
    kept = [i for i in range(FRAMES) if i < 8 or i % 4 == 0]
    name = f"variable.{extension}"
    ffmpeg(folder, f"""-i belt.y4m -vf "select='lt(n,8)+not(mod(n,4))'" -vsync vfr -c:v {ENCODERS["h264"]} {name}""")
    result = run(folder, name)
    assert_whole(result, [truth[i] for i in kept])
    assert seconds(result.records) == pytest.approx([i / RATE for i in kept], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ten-bits.mkv", ENCODERS["h265"] + " -pix_fmt yuv420p10le"),
        ("full-chroma.mp4", ENCODERS["h264"] + " -pix_fmt yuv444p"),
        ("fragments.mp4", ENCODERS["h264"] + " -movflags frag_keyframe+empty_moov"),
        ("live.mkv", ENCODERS["h264"] + " -live 1"),
        ("camcorder.m2ts", ENCODERS["h264"]),
        ("animation.gif", "gif -vf format=gray"),
        ("through-libav.nut", ENCODERS["h264"] + " -bf 0"),
        ("refresh.ts", ENCODERS["h264"] + " -x264-params intra-refresh=1"),
        ("webcam.AVI", ENCODERS["mjpeg"] + " -pix_fmt yuvj422p"),
    ],
)
def test_other_forms_are_whole_too(folder, truth, name, options):
    ffmpeg(folder, f"-i belt.y4m -frames:v 12 -c:v {options} {name}")
    result = run(folder, name)
    assert_whole(result, truth[:12])
    assert seconds(result.records)[-1] == pytest.approx(11 / RATE, abs=0.02)


def test_notes_after_an_mp4_are_no_damage(folder, truth):
    (folder / "noted.mp4").write_bytes((folder / "silent-h264.mp4").read_bytes() + b"$GPRMC,\1\2" * 5)
    assert_whole(run(folder, "noted.mp4"), truth)


def test_transport_streams_that_were_joined_are_whole(folder, truth):
    for part, cut in ("a", "-frames:v 10"), ("b", "-vf trim=start_frame=10 -vsync passthrough"):
        ffmpeg(folder, f"-i belt.y4m {cut} -c:v {ENCODERS['h264']} -bf 0 {part}.ts")
    (folder / "joined.ts").write_bytes((folder / "a.ts").read_bytes() + (folder / "b.ts").read_bytes())
    assert_whole(run(folder, "joined.ts"), truth)


def test_fps_is_only_for_a_video_without_times(folder, truth):
    result = run(folder, "h264.mp4", "--fps", "3")
    assert seconds(result.records[1:]) == pytest.approx([i / RATE for i in range(FRAMES - 1)], abs=2e-3)
    assert "--fps is not used" in result.complaints[0]
    for bad in "0", "nan", "-5", "fast":
        assert run(folder, "h264.mp4", "--fps", bad).code == 2


def test_record_takes_every_video_of_a_folder_or_says_that_it_does_not(folder, truth):
    (folder / "mixed").mkdir()
    for name, form in {"a.264": "h264", "b.3gp": "3gp", "c.bin": "mp4", "no-extension": "mpegts"}.items():
        ffmpeg(folder, f"-i silent-h264.mp4 -frames:v 3 -c copy -f {form} mixed/{name}")
    ffmpeg(folder, "-i silent-mjpeg.mp4 -frames:v 3 -c copy -f mjpeg mixed/d.mjpg")
    (folder / "mixed/notes.txt").write_text("Line 1, März")
    (folder / "mixed/export.g64").write_bytes(bytes(range(255, 0, -1)) * 9)
    line = "beltvision {} mixed --config line.toml --backend cpu --baseline base --fps {}"
    done = subprocess.run(line.format("record", 15).split(), cwd=folder, capture_output=True, text=True, check=True)
    assert sorted(file.stem for file in (folder / "base").iterdir()) == [
        "a.264",
        "b.3gp",
        "c.bin",
        "d.mjpg",
        "no-extension",
    ]
    assert "passed over 1 file of no known kind of video, such as mixed/export.g64" in done.stderr
    tool(folder, line.format("check", 15))
    done = subprocess.run(line.format("check", 10).split(), cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, "--fps has changed" in done.stdout + done.stderr) == (1, True)


@pytest.mark.parametrize(
    "line",
    [
        "beltvision run URI --config line.toml -o kept.mp4",
        "beltvision run URI --config line.toml --video ./kept.mp4",
        "beltvision run fd://0 --config line.toml -o kept.mp4 <kept.mp4",
        "beltvision run kept.mp4 --config line.toml -o - >>kept.mp4",
        "beltvision run kept.mp4 --config lensed.toml -o kept.yaml",
        "beltvision calibrate URI -o kept.mp4",
        "beltvision calibrate URI --chessboard -o kept.mp4",
        "beltvision calibrate kept.mp4 -o lensed.toml --picture kept.yaml",
        "beltvision train taught --config lensed.toml -o kept.yaml",
        "beltvision train taught -o taught/classes.txt",
        "beltvision setup URI --config kept.mp4",
        "beltvision record kept.mp4 --config lensed.toml --baseline base --junit kept.yaml",
        "gst-launch-1.0 uridecodebin uri=URI ! beltvision config=line.toml location=kept.mp4 ! fakesink",
        "gst-launch-1.0 belttestsrc ! beltvision config=lensed.toml location=kept.yaml ! fakesink",
    ],
)
def test_no_output_destroys_an_input(folder, truth, line):
    (folder / "taught").mkdir(exist_ok=True)
    shutil.copy(folder / "belt.png", folder / "taught/a.png")
    kept = {
        folder / "taught/a.txt": b"0 0.5 0.5 0.1 0.1\n",
        folder / "taught/classes.txt": b"carton\n",
        folder / "kept.mp4": (folder / "silent-h264.mp4").read_bytes(),
        folder / "kept.yaml": b"K: [500, 0, 320, 0, 500, 180, 0, 0, 1]\nD: [0, 0, 0, 0, 0]\n",
    }
    for file, content in kept.items():
        file.write_bytes(content)
    (folder / "lensed.toml").write_text(
        (folder / "line.toml").read_text().replace("width_mm", "lens = 'kept.yaml'\nwidth_mm", 1)
    )
    line = line.replace("URI", (folder / "kept.mp4").as_uri().replace("kept", "k%65pt"))
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True, timeout=60, check=False)
    assert "would destroy it" in done.stderr
    assert {file: file.read_bytes() for file in kept} == kept


def turned_video(folder, degrees):
    stored = {90: "transpose=clock", 180: "hflip,vflip", 270: "transpose=cclock"}[degrees]
    ffmpeg(folder, f"-i belt.y4m -frames:v 12 -vf {stored} -c:v {ENCODERS['h264']} untagged.mp4")
    ffmpeg(folder, f"-i untagged.mp4 -c copy -metadata:s:v rotate={degrees} -movflags faststart turned.mp4")
    return "turned.mp4"


@pytest.mark.parametrize(
    "colours", ["", "-colorspace smpte170m -color_primaries smpte170m -color_trc smpte170m", "-pix_fmt yuvj422p"]
)
def test_writing_a_video_changes_no_record(folder, truth, colours):
    tint = "-vf hue=s=4,colorbalance=rm=.4 -pix_fmt yuv420p"
    ffmpeg(folder, f"-i belt.y4m -frames:v 12 {tint} {colours} -c:v {ENCODERS['h264']} tinted.mp4")
    plain = run(folder, "tinted.mp4")
    assert_whole(plain, truth[:12])
    assert run(folder, "tinted.mp4", "--video", "annotated.mp4").records == plain.records


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotation_tag_gives_the_picture_that_a_player_shows(folder, truth, degrees):
    result = run(folder, turned_video(folder, degrees), "--video", "annotated.mp4")
    assert_whole(result, truth[:12])
    ffmpeg(folder, "-i turned.mp4 -c:v libx264 -preset ultrafast -qp 0 shown.mp4")
    for ours, shown in zip(result.records, run(folder, "shown.mp4").records, strict=True):
        # Encoding again moves a time by a nanosecond, which may tip the speed's last digit.
        assert ours["belt"] | {"speed_mm_s": 0} == shown["belt"] | {"speed_mm_s": 0}
    assert "rotat" not in tool(folder, "ffprobe -v error -show_streams -show_format annotated.mp4")


def test_a_rotation_tag_in_a_pipe_gets_a_warning(folder, truth):
    with subprocess.Popen(["cat", folder / turned_video(folder, 180)], stdout=subprocess.PIPE) as cat:
        result = run(folder, "/dev/stdin", stdin=cat.stdout)
    assert result.code == 0
    assert "rotation tag of /dev/stdin is not applied" in result.complaints[0]


def test_what_cannot_be_read_is_explained(folder, truth):
    (folder / "unfinished.mp4").write_bytes((folder / "silent-h264.mp4").read_bytes()[:30000])
    (folder / "start.mkv").write_bytes((folder / "h264.mkv").read_bytes()[:100])
    ffmpeg(folder, "-f lavfi -i sine=d=1 sound.mp4")
    ffmpeg(folder, "-i silent-mjpeg.mp4 -c copy mjpeg.ts")
    Image.open(folder / "belt.png").convert("CMYK").save(folder / "print.jpg")
    (folder / "cut.png").write_bytes((folder / "belt.png").read_bytes()[:30000])
    picture = Image.open(folder / "belt.png")
    picture.convert("F").save(folder / "floats.tif")
    picture.save(folder / "pages.tif", save_all=True, append_images=[picture])
    picture.save(folder / "jpeg.tif", compression="jpeg")
    picture.save(folder / "cut.bmp")
    os.truncate(folder / "cut.bmp", 30000)
    (folder / "export.dav").write_bytes(b"DHAV" + bytes(range(256)) * 20)
    (folder / "phone.heic").write_bytes(b"\0\0\0\x10ftypheic\0\0\0\0" + b"\0\0\0\x08mdat")
    for name, cause in {
        "floats.tif": "Save it as PNG",
        "jpeg.tif": "compressed as JPEG",
        "pages.tif": "several pages",
        "cut.bmp": "cut short",
        "export.dav": "a Dahua recording, which cannot be read here. Convert it",
        "phone.heic": "a HEIC picture",
        "unfinished.mp4": "without its index",
        "start.mkv": "cut short",
        "sound.mp4": "holds no video",
        "mjpeg.ts": "Check the file",
        "print.jpg": "CMYK",
        "cut.png": "cut short",
    }.items():
        result = run(folder, name)
        assert (result.code, result.records, len(result.complaints)) == (2, [], 1), name
        assert cause in result.complaints[0]
        assert "damaged" not in result.complaints[0]


def test_a_folder_of_stills_of_every_kind(folder, truth):
    stills = folder / "stills"
    (stills / "inner.jpg").mkdir(parents=True)
    picture = Image.open(folder / "belt.png")
    names = []

    def save(image, name, **options):
        image.save(stills / name, **({} if name.endswith("TIF") else {"quality": 92, "compress_level": 1}), **options)
        names.append(name)

    undo = ["FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_90", "TRANSVERSE", "ROTATE_270"]
    for orientation, method in enumerate(undo, 2):
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored = picture.transpose(Image.Transpose[method])
        save(stored, f"exif-{orientation}.JPG", exif=exif, subsampling=orientation % 3)
        save(stored, f"exif-{orientation}.png", exif=exif)
        assert ImageOps.exif_transpose(Image.open(stills / names[-1])).tobytes() == picture.tobytes()
        save(stored, f"exif-{orientation}.TIF", exif=exif)
    for size in (480, 270), (641, 361), (1280, 720):
        save(picture.resize(size), f"size-{size[0]}.Jpeg")
    for mode in "L", "LA", "P", "RGBA":
        save(picture.convert(mode), f"mode-{mode}.PNG")
    save(picture, "progressive.jfif", progressive=True)
    save(picture, "really-png.jpg", format="PNG")
    for stray in "Thumbs.db", ".DS_Store", "._exif-2.JPG", "notes.txt", "exif-2.JPG.xmp":
        (stills / stray).write_bytes(b"\0\1")
    for mode in "L", "RGB", "P":
        save(picture.convert(mode), f"mode-{mode}.bmp")
        save(picture.convert(mode), f"mode-{mode}.TIF")
    picture.save(stills / "packed.tiff", compression="tiff_lzw")
    picture.convert("L").convert("I").point(lambda level: level * 257).convert("I;16").save(stills / "deep.tif")
    names += ["packed.tiff", "deep.tif"]
    picture.save(stills / "scan.webp")

    result = run(folder, "stills")
    assert result.code == 0
    assert [record["source"] for record in result.records] == sorted(names)
    assert drifts(result.records) == pytest.approx([truth[-1]] * len(names), abs=CLOSE_MM)
    # The skew tells a picture that is upside down.
    assert all(0.2 < record["belt"]["skew_deg"] < 0.6 for record in result.records)
    assert len(result.complaints) == 1
    assert "scan.webp, are not read" in result.complaints[0]


@pytest.mark.parametrize("name", ["a b 'c' \"d\" ! e=f", "100%20 #1?&$x\\{}", "Förderband 传送带 ناقل", "\udcf6"])
@pytest.mark.parametrize("language", ["C", "C.UTF-8"])
def test_any_name_is_only_a_name(folder, truth, name, language):
    place = folder / language / name
    place.mkdir(parents=True)
    for source, extension in ("silent-h264.mp4", "mp4"), ("line.toml", "toml"), ("belt.png", "png"):
        shutil.copy(folder / source, place / f"{name}.{extension}")
    options = {"config": place / f"{name}.toml", "env": os.environ | {"LC_ALL": language}}
    result = run(folder, place / f"{name}.mp4", "--video", place / f"{name}.mkv", **options)
    assert_whole(result, truth)
    assert result.records[0]["source"] == name.replace("\udcf6", "\ufffd") + ".mp4"
    assert (place / f"{name}.mkv").stat().st_size > 10000
    assert_whole(run(folder, place, **options), truth[-1:])

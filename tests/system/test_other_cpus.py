"""A baseline or a model from one machine holds on the next. Emulators stand in for other vector units and caches."""

import lzma
import platform
import shutil

import pytest
from user_files import FRAMES, ffmpeg, records_in, render_belt, tool

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="this build is not for x86-64"),
]

# Valgrind's CPU is a Haswell. QEMU 7.2 has AVX2 too, but ignores a gather's indices if they are in ymm4.
EMULATORS = {"sse2": "qemu-x86_64 -cpu qemu64", "no-avx": "qemu-x86_64 -cpu Nehalem", "avx2": "valgrind --tool=none"}


def beltvision_on(cpu, folder, arguments):
    return tool(folder, EMULATORS[cpu], shutil.which("beltvision"), *arguments.split(), timeout=900)


@pytest.mark.parametrize("cpu", EMULATORS)
def test_another_cpu_gives_the_same_records(source_folder, tmp_path, cpu):
    truth = render_belt(tmp_path)
    packed = source_folder / "tests/fixtures/line/items-1.model.xz"
    (tmp_path / "items.model").write_bytes(lzma.decompress(packed.read_bytes()))
    arguments = "run belt.y4m --config line.toml --model items.model --backend cpu -o -"

    emulated = beltvision_on(cpu, tmp_path, arguments)

    records = records_in(emulated)
    assert len(records) == FRAMES
    assert records[-1]["belt"]["drift_mm"] == pytest.approx(truth[-1], abs=1)
    assert len(records[-1]["items"]) > 10
    assert emulated == tool(tmp_path, "beltvision " + arguments)


def test_a_cpu_with_other_caches_teaches_the_same_model(tmp_path):
    (tmp_path / "teach").mkdir()
    picture = "color=gray:s=100x100,drawbox=30:40:40:20:white:fill,noise=alls=20"
    ffmpeg(tmp_path, f"-f lavfi -i {picture} -frames:v 1 teach/a.png")
    (tmp_path / "teach/a.txt").write_text("0 0.5 0.5 0.4 0.2\n")

    tool(tmp_path, "beltvision train teach -o native.model")
    beltvision_on("avx2", tmp_path, "train teach -o emulated.model")

    assert (tmp_path / "emulated.model").read_bytes() == (tmp_path / "native.model").read_bytes()

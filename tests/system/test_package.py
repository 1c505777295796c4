"""What gets installed: the manual page, the places that meson chooses, and the .deb in a bare Debian 12."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from rendered_job import FPS, HEIGHT, WIDTH, Job, records_in, run


@pytest.fixture(scope="module")
def build():
    folder = Path(shutil.which("beltvision")).parents[1]
    if not (folder / "build.ninja").exists():
        pytest.skip("there is no build folder")
    return folder


def test_the_manual_page_has_all_the_help_of_every_subcommand(build):
    page = (build / "packaging/beltvision.1").read_text()
    plain = re.sub(r"\\f[BR]|\\&|^\.(TP|PP)$", "", page, flags=re.M).replace(r"\-", "-").replace(r"\e", "\\")
    sections = {text.split('"')[0]: " ".join(text.split()) for text in plain.split('.SS "')[1:]}
    listed = run("beltvision", "--help").stdout.split("Subcommands:")[1]
    assert list(sections) == re.findall(r"^  (\w+)", listed, re.M)
    for name, section in sections.items():
        for line in run("beltvision", name, "--help").stdout.splitlines():
            if line.isascii() and not re.match(r".*--help  |Exit codes|\w+:$", line):
                assert " ".join(line.removeprefix("Usage:").split()) in section


def test_meson_installs_where_gstreamer_and_pkg_config_look(build):
    options = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    chosen = {option["name"]: option["value"] for option in options}
    if (chosen["prefix"], chosen["plugin_dir"]) != ("/usr/local", ""):
        pytest.skip("the build has places of its own")
    places = json.loads((build / "meson-info/intro-installed.json").read_text())
    folders = {Path(path).name: str(Path(path).parent) for path in places.values()}
    assert folders["libgstbeltvision.so"] == run("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").stdout.strip()
    assert folders["beltvision.pc"] in run("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip().split(":")


def test_the_installed_cpp_headers_suit_a_program_with_kernels_and_cuda_of_its_own(build, tmp_path):
    run("meson", "install", "-C", build, "--no-rebuild", "--tags", "devel", "--destdir", tmp_path)
    headers = sorted(tmp_path.glob("**/beltvision/kernels/*/*.hpp"))
    include = headers[0].parents[3]
    (tmp_path / "kernels/core").mkdir(parents=True)
    (tmp_path / "kernels/core/device.hpp").write_text("#error this is the program's own\n")
    (tmp_path / "program.cpp").write_text(
        "".join(f"#include <{header.relative_to(include)}>\n" for header in headers)
        + "namespace cuda { using Size = int; }\nusing namespace beltvision;\n"
        + "static_assert(cuda::Size{kMaxSide} > 0);\n"
    )
    flags = run("pkg-config", "--cflags", "fmt").stdout.split()
    run("c++", "-std=c++20", "-fsyntax-only", f"-I{tmp_path}", f"-I{include}", *flags, tmp_path / "program.cpp")


class BareSystem:
    def __init__(self, source_folder, root):
        self.script, self.root = source_folder / "scripts/in-bare-system", root

    def shell(self, commands):
        command = [self.script, self.root, "sh", "-ec", f"cd /srv; export DEBIAN_FRONTEND=noninteractive; {commands}"]
        return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, timeout=1800)

    def install(self, packages):
        self.shell(f"apt-get install -y -qq --no-install-recommends {packages}")


@pytest.mark.full
def test_the_deb_does_the_job_in_a_bare_system(build, source_folder, tmp_path):
    if (
        os.geteuid() != 0
        or not shutil.which("debootstrap")
        or run("unshare", "--mount", "true", check=False).returncode
    ):
        pytest.skip("it needs debootstrap, and root with the right to mount")
    if "VERSION_CODENAME=bookworm" not in Path("/etc/os-release").read_text():
        pytest.skip("a package is for the system that built it, and this is not Debian 12")
    deb = subprocess.check_output([source_folder / "packaging/make-deb", build], text=True).strip()
    system = BareSystem(source_folder, tmp_path / "root")
    system.shell("apt-get update -qq")
    folder = system.root / "srv"
    shutil.copy(deb, folder / "beltvision.deb")
    job = Job.render(source_folder, folder)
    job.write_grey_frames(folder / "frames.raw")

    # With nothing but what the package depends on.
    system.install("./beltvision.deb")
    system.shell("beltvision train teach --config line.toml -o items.model")
    system.shell("beltvision run *.avi --config line.toml --model items.model -o out.jsonl --video out.mp4")
    job.check_records(records_in(folder / "out.jsonl"))
    system.shell("beltvision calibrate out.mp4 --corners 80,0,450,0,450,290,80,290 -o x.toml --picture decoded.png")
    assert (folder / "decoded.png").stat().st_size > 10_000
    assert system.shell("stat -c '%U %G %a' /var/lib/beltvision /etc/beltvision/plant.toml").splitlines() == [
        "beltvision beltvision 750",
        "root beltvision 640",
    ]
    unit = (system.root / "usr/lib/systemd/system/beltvision.service").read_text()
    for program in re.findall(r"^Exec\w+=\+?(/\S+)", unit, re.M):  # one after a minus may be missing
        system.shell(f"test -x {program}")
    system.shell("cp line.toml /var/lib/beltvision/line-1.toml")
    system.shell("""sed -i 's|^source = .*|source = "belttestsrc is-live=true"|' /etc/beltvision/plant.toml""")
    system.shell("runuser -u beltvision -- beltvision serve --check /etc/beltvision/plant.toml")
    assert not list(system.root.glob("etc/systemd/**/beltvision.service"))
    assert (system.root / "usr/share/man/man1/beltvision.1.gz").exists()

    system.install("g++ gstreamer1.0-tools pkgconf libgstreamer-plugins-base1.0-dev libfmt-dev")
    examples = "/usr/share/doc/beltvision/pipelines"
    system.shell(f"{examples}/file.sh *.avi line.toml items.model launched.jsonl")
    job.check_records(records_in(folder / "launched.jsonl"))
    system.shell(f"g++ {examples}/camera.cpp -o camera $(pkg-config --cflags --libs beltvision gstreamer-app-1.0)")
    printed = system.shell(f"./camera line.toml items.model {WIDTH} {HEIGHT} {FPS} <frames.raw")
    job.check_drifts([float(drift) for drift in re.findall(r"drift (\S+) mm", printed)])
    system.shell(f"cc {examples}/yolo-obb.c -o yolo-obb $(pkg-config --cflags --libs beltvision)")
    (folder / "nms.cpp").write_text((source_folder / "docs/cpp.md").read_text().split("```cpp")[1].split("```")[0])
    system.shell("g++ -std=c++20 nms.cpp -o nms $(pkg-config --cflags --libs beltvision-kernels)")
    assert system.shell("./nms") == "1 box is left\n"

    system.shell("apt-get purge -y -qq beltvision")
    assert system.shell("find /etc /usr -name '*beltvision*'") == ""
    assert (system.root / "var/lib/beltvision/line-1.toml").exists()
    shutil.rmtree(system.root)

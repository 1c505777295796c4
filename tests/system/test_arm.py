"""The kernels on a 64-bit Arm CPU, under QEMU."""

import shutil
from pathlib import Path

import pytest
from user_files import tool

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def build():
    return Path(shutil.which("beltvision")).parents[1]


@pytest.fixture(scope="module")
def on_arm(source_folder, build):
    """The start of a command. The CPU has NEON and no SVE, as a Jetson Orin has."""
    if not shutil.which("aarch64-linux-gnu-g++") or not (source_folder / "scripts/cross-aarch64").exists():
        pytest.skip("g++-aarch64-linux-gnu is not installed, or the sources are not here")
    tool(source_folder, "bash scripts/cross-aarch64", build / "aarch64", timeout=3000)
    libraries = "LD_LIBRARY_PATH=libraries/usr/lib/aarch64-linux-gnu"
    return f"qemu-aarch64 -cpu cortex-a76 -L /usr/aarch64-linux-gnu -E {libraries} build/tests/"


def test_they_give_the_same_bits(build, on_arm):
    native = tool(build, str(build / "tests/kernel-digests"))
    assert len(native.splitlines()) > 50
    assert tool(build / "aarch64", on_arm + "kernel-digests") == native


def test_they_pass_their_tests_with_neon(build, on_arm):
    said = tool(build / "aarch64", on_arm + "test-kernels --gtest_filter=*/NEON", timeout=3000)
    assert said.count("[       OK ]") > 30

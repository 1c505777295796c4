import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(not os.environ.get("BELTVISION_FULL"), reason="it is slow; set BELTVISION_FULL=1")
def test_pip_installs_it_where_there_is_no_gstreamer(tmp_path):
    source = Path(__file__).parents[2]
    if not (source / "pyproject.toml").exists():
        pytest.skip("the sources are not here")

    def run(*command, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
        return subprocess.run(command, env=environment, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()

    for library in ("fmt", "libhwy"):
        shutil.copy(f"{run('pkg-config', '--variable=pcfiledir', library)}/{library}.pc", tmp_path)
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(
        python,
        "-m",
        "pip",
        "install",
        source,
        "--config-settings=setup-args=-Dgpu_archs=75",
        PKG_CONFIG_LIBDIR=str(tmp_path),
    )

    assert (
        run(python, "-c", "import beltvision as b; print(b.box_iou([[0, 0, 2, 2, 0]], [[0, 0, 1, 2, 0]]))") == "[[0.5]]"
    )
    (package,) = tmp_path.glob("venv/lib/*/site-packages/beltvision")
    assert (package / "py.typed").exists()
    assert not any(name in run("ldd", *package.glob("*.so")) for name in ("libgst", "libglib", "libbeltvision"))

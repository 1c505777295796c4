"""What has been released keeps its name."""

import shutil
from pathlib import Path

import pytest
from public_names import public_names


def test_no_public_name_is_lost_and_none_is_added_unawares():
    if not (Path(shutil.which("beltvision")).parents[1] / "build.ninja").exists():
        pytest.skip("there is no build folder")
    released = set(Path(__file__).with_name("public_names.txt").read_text().splitlines())
    names = public_names()
    assert sorted(released - names) == [], "users rely on these"
    assert sorted(names - released) == [], "if these are meant to be public, see the top of public_names.py"

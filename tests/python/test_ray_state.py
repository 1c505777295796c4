"""What a run on a cluster does again when it is resumed."""

import pytest

from beltvision._ray_state import State


@pytest.mark.parametrize(
    ("status", "changed", "again"),
    [
        ("passed", "path", True),
        ("passed", "baseline", True),
        ("recorded", "path", True),
        ("recorded", "baseline", False),
    ],
)
def test_a_file_that_changes_during_the_run_is_done_again(tmp_path, status, changed, again):
    recording = {"name": "a.mp4"}
    for file in ("path", "baseline"):
        (tmp_path / file).write_text("old")
        recording[file] = str(tmp_path / file)
    state = State(tmp_path / "state", [], resume=False)
    assert state.to_do([recording]) == [recording]
    (tmp_path / changed).write_text("longer")
    state.keep(recording, {"status": status})
    assert bool(State(tmp_path / "state", [], resume=True).to_do([recording])) == again

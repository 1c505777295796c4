"""A user's files for a rendered belt, made with the product itself, and the truth to hold results against."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

WIDTH, HEIGHT, FPS, FRAMES = 640, 360, 5, 25  # as in pipelines/elements/belttestsrc.sh


def run(*command, check=True, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def records_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@dataclass
class Job:
    video: Path
    config: Path
    lessons: Path
    truths: list

    @classmethod
    def render(cls, source_folder, folder):
        video, config, truth = (folder / name for name in ("a belt.avi", "line.toml", "truth.jsonl"))
        run(source_folder / "pipelines/elements/belttestsrc.sh", video, config, truth)
        job = cls(video, config, folder / "teach", records_in(truth))
        job.lessons.mkdir()
        (job.lessons / "classes.txt").write_text("carton\n")
        line = "! avidemux ! multifilesink"
        run("gst-launch-1.0", "filesrc", f"location={video}", *line.split(), f"location={folder}/%d.jpg")
        for frame in (0, 12):
            (folder / f"{frame}.jpg").rename(job.lessons / f"{frame}.jpg")
            labels = [
                "0" + "".join(f" {(x + 0.5) / WIDTH} {(y + 0.5) / HEIGHT}" for x, y in item["image"])
                for item in job.truths[frame]["items"]
            ]
            (job.lessons / f"{frame}.txt").write_text("\n".join(labels))
        return job

    def write_grey_frames(self, path):
        line = "! decodebin ! videoconvert ! video/x-raw,format=GRAY8 ! filesink"
        run("gst-launch-1.0", "filesrc", f"location={self.video}", *line.split(), f"location={path}")

    def check_drifts(self, drifts_mm):
        assert len(drifts_mm) == len(self.truths) == FRAMES
        assert (
            max(abs(found - true["belt"]["drift_mm"]) for found, true in zip(drifts_mm, self.truths, strict=True)) < 4
        )

    def check_records(self, records):
        self.check_drifts([record["belt"]["drift_mm"] for record in records])
        assert records[-1]["counts"]["carton"] == self.truths[-1]["counts"]["carton"] > 0

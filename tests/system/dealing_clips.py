"""Makes the clips of test_dealing.py: python3 dealing_clips.py FOLDER. It needs ffmpeg."""

import re
import sys
from pathlib import Path

from decoding_clips import without_datagrams, without_pictures
from user_files import RATE, ffmpeg, render_belt

FRAMES, GOP = 128, 16
X264 = f"libx264 -preset veryfast -g {GOP} -sc_threshold 0 -threads 1"
X265 = f"libx265 -preset ultrafast -x265-params log-level=none:keyint={GOP}:scenecut=0:frame-threads=1"

# Most of each goes to side decoders.
SOUND = {
    "b-frames.mp4": "-i h264.mp4 -c copy",
    "no-pts.h264": "-i h264.mp4 -c copy",
    "pts-on-keys.avi": "-i h264.mp4 -c copy",
    "edited.mp4": "-ss 0.3 -i h264.mp4 -c copy",
    "h265.mkv": f"-i small.y4m -c:v {X265}:open-gop=0",
    "untimed.hevc": f"-i small.y4m -c:v {X265}:open-gop=0:vui-timing-info=0",
    "intra.mkv": f"-i small.y4m -c:v {X264} -g 1",
    "ten-bits.mp4": f"-i small.y4m -pix_fmt yuv420p10le -c:v {X265}:open-gop=0",
}
# None of these does.
UNCUT = {
    "open-gop.mp4": f"-i small.y4m -c:v {X264} -x264-params open-gop=1",
    "refresh.ts": f"-i small.y4m -c:v {X264} -x264-params intra-refresh=1",
    "pts-in-coding-order.mp4": f"-r {RATE} -i no-pts.h264 -c copy",
}
# Some does, on either side of the fault.
FAULTY = [
    "lossy.ts",
    "gaps.h264",
    "late-gap.h264",
    "cut.ts",
    "time-goes-back.ts",
    "resized.h264",
    "new-pps.h264",
    "sets-once.h264",
]


def make(folder):
    render_belt(folder, GOP)
    ffmpeg(
        folder,
        f"-stream_loop {FRAMES // GOP} -i belt.y4m -frames:v {FRAMES} -vf scale=256:144,noise=alls=3:allf=t small.y4m",
    )
    ffmpeg(folder, f"-i small.y4m -c:v {X264} h264.mp4")
    for name, options in (SOUND | UNCUT).items():
        ffmpeg(folder, f"{options} {name}")

    def made(options, extension):
        ffmpeg(folder, f"{options} part.{extension}")
        return (folder / f"part.{extension}").read_bytes()

    stream, raw = made("-i h264.mp4 -c copy", "ts"), (folder / "no-pts.h264").read_bytes()
    delimited = made("-i no-pts.h264 -c copy -bsf:v h264_metadata=aud=insert", "h264")
    sets = re.search(b"(?s)\0\0\1\x67.*?\0\0\1\x68.*?(?=\0\0\1)", raw)[0]
    faults = {
        "sets-once.h264": sets + raw.replace(sets, b""),
        "lossy.ts": without_datagrams(stream[: 188 * (len(stream) // 564)], 1) + stream[188 * (len(stream) // 564) :],
        "gaps.h264": without_pictures(delimited, b"\x09", {GOP}),
        "late-gap.h264": without_pictures(delimited, b"\x09", {6 * GOP + 1}),
        "cut.ts": stream[: len(stream) * 9 // 10],
        "time-goes-back.ts": stream + made("-i h264.mp4 -frames:v 40 -c copy", "ts"),
        "resized.h264": made(f"-i small.y4m -frames:v 24 -s 320x180 -c:v {X264}", "h264") + raw,
        "new-pps.h264": raw + made(f"-i small.y4m -frames:v 40 -c:v {X264} -coder 0 -crf 30", "h264"),
    }
    for name in FAULTY:
        (folder / name).write_bytes(faults[name])
    # The demuxer skips to the next cluster, and no header tells of the picture that was cut.
    whole = made("-i h264.mp4 -c copy -cluster_time_limit 1000", "mkv")
    hole = len(whole) * 3 // 10
    (folder / "hole.mkv").write_bytes(whole[:hole] + bytes(2000) + whole[hole + 2000 :])
    for name in "belt.y4m", "small.y4m":
        (folder / name).unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    make(Path(sys.argv[1]))

"""Lists every name that users rely on. After adding one, run:

./run python3 tests/system/public_names.py >tests/system/public_names.txt
"""

import importlib
import inspect
import re
import shutil
import sys
import tempfile
from pathlib import Path

from rendered_job import Job, records_in, run

SOURCE = Path(__file__).parents[2]


def inspected(name):
    """An element's properties, their choices, and its signals."""
    text = run("gst-inspect-1.0", name).stdout
    properties, _, signals = re.sub("Element (Signals|Actions):", "\0", text.split("Element Properties:")[1]).partition(
        "\0"
    )
    names = set()
    for entry in re.split(r"\n(?=  [a-z][\w-]* *:)", properties)[1:]:
        label = entry.split(":")[0].strip()
        names |= {f"property {label}"}
        names |= {f"property {label}={choice}" for choice in re.findall(r"^ +\((?:\d+|0x\w+)\): (\S+)", entry, re.M)}
    return names | {f"signal {signal}" for signal in re.findall(r'^  "([\w-]+)"', signals, re.M)}


def element_names():
    from_base = {"name", "parent", "qos", "async-handling", "message-forward"}
    from_base |= {"automatic-eos", "blocksize", "do-timestamp", "num-buffers", "typefind"}
    for element in re.findall(r"^  (\w+): ", run("gst-inspect-1.0", "--plugin", "beltvision").stdout, re.M):
        yield f"element {element}"
        yield from (f"element {element} {name}" for name in inspected(element) if name.split()[1] not in from_base)


def c_names(build, folder):
    """With the numbers that programs are compiled with: sizes, offsets and the values of enums."""
    for line in run("nm", "--dynamic", "--defined-only", build / "plugin/libbeltvision.so.0").stdout.splitlines():
        if line.split()[1] != "A":
            yield f"c function {line.split()[2].split('@')[0]}"
    header = re.sub(r"/\*.*?\*/", "", (SOURCE / "plugin/beltvision.h").read_text(), flags=re.S)
    numbers = {f"enum {name}": name for name in re.findall(r"\bBELTVISION_\w+_\w+", header)}
    for fields, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", header, re.S):
        numbers[f"struct {name}"] = f"sizeof({name})"
        for field in re.findall(r"(\w+)(?:\[\d+\])?[,;]", fields):
            if field != "reserved":
                numbers[f"struct {name}.{field}"] = f"offsetof({name}, {field})"
    prints = "".join(f'printf("c {label} %d\\n", (int){number});' for label, number in numbers.items())
    (folder / "abi.c").write_text(f"#include <beltvision.h>\n#include <stdio.h>\nint main(void) {{ {prints} }}\n")
    flags = run("pkg-config", "--cflags", "gstreamer-video-1.0").stdout.split()
    run("cc", folder / "abi.c", f"-I{SOURCE / 'plugin'}", *flags, "-o", folder / "abi")
    yield from run(folder / "abi").stdout.splitlines()


def python_names():
    package = importlib.import_module("beltvision")
    for name in package.__all__:
        member = getattr(package, name)
        yield f"python {name}" + (f"({', '.join(inspect.signature(member).parameters)})" if callable(member) else "")
    # This module needs PyTorch, so it is read and not imported.
    for name in re.findall(r"^(?:def|class) ([a-zA-Z]\w*)", (SOURCE / "python/beltvision/torch.py").read_text(), re.M):
        yield f"python torch.{name}"
    for action in ("record", "check"):
        text = run(sys.executable, "-m", "beltvision.ray", action, "--help").stdout
        yield from (f"command beltvision-ray {action} {flag}" for flag in re.findall(r"^  (--[\w-]+)", text, re.M))


def command_names(*words):
    text = run("beltvision", *words, "--help").stdout
    command = " ".join(["command", *words])
    yield command
    for flags in re.findall(r"^  (-\S+)", text, re.M):
        yield from (f"{command} {flag}" for flag in re.findall(r"-[\w-]+", flags) if flag not in ("-h", "--help"))
    for subcommand in re.findall(r"^  (\w[\w-]*)", text.partition("Subcommands:")[2], re.M):
        yield from command_names(*words, subcommand)


def fields_of(value, path):
    yield path
    if isinstance(value, dict) and path != "record.counts":
        for name, inner in value.items():
            yield from fields_of(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            if isinstance(inner, dict):
                yield from fields_of(inner, f"{path}[{inner.get('type', '')}]")


def record_names(folder):
    job = Job.render(SOURCE, folder)
    run("beltvision", "train", job.lessons, "--config", job.config, "-o", folder / "items.model")
    chain = [f"config={job.config}", f"model={folder / 'items.model'}", f"location={folder / 'out.jsonl'}"]
    chain += ["beltmonitor::warning-percent=1"]
    run(
        "gst-launch-1.0",
        "filesrc",
        f"location={job.video}",
        "!",
        "decodebin",
        "!",
        "beltvision",
        *chain,
        "!",
        "fakesink",
    )
    for record in records_in(folder / "out.jsonl"):
        yield from fields_of(record, "record")


def public_names():
    build = Path(shutil.which("beltvision")).parents[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return {*element_names(), *c_names(build, folder), *python_names(), *command_names(), *record_names(folder)}


if __name__ == "__main__":
    print("\n".join(sorted(public_names())))

"""Gives clang-tidy what has changed: each changed source, and for each changed header one source that includes it.

A pass over every file takes half an hour, and CI starts with no cache. So the hashes of the files that passed are
committed. Delete that list for a full pass.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@cache
def checker() -> bytes:
    version: str = re.findall(r"version \S+", output_of("clang-tidy", "--version"))[0]
    return version.encode() + Path(".clang-tidy").read_bytes() + Path("tests/.clang-tidy").read_bytes()


@cache
def entry_of(file: str) -> str:
    return f"{file} {hashlib.sha256(checker() + Path(file).read_bytes()).hexdigest()[:16]}"


@cache
def with_headers(file: str) -> frozenset[str]:
    named = re.findall(r'^#include "(.+)"', Path(file).read_text(), re.MULTILINE)
    return frozenset({file}).union(*(with_headers(name) for name in named if Path(name).is_file()))


def sources_in(build: Path) -> list[str]:
    """Without CUDA's headers, the files that need them are not built and cannot be parsed."""
    built = (build / "compile_commands.json").read_text()
    files = output_of(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", "--", "*.cpp", "*.c"
    ).splitlines()
    return [file for file in files if f'/{file}"' in built or file.endswith(("absent.cpp", "/no_cuda.cpp"))]


def choose(sources: list[str], passed: set[str]) -> list[str]:
    chosen = [source for source in sources if entry_of(source) not in passed]
    covered = set[str]().union(*map(with_headers, chosen))
    for source in sources:
        if any(entry_of(file) not in passed for file in with_headers(source) - covered):
            chosen.append(source)
            covered |= with_headers(source)
    return chosen


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    build = parser.parse_args().build
    record = Path(".ci/tidy-passed")
    sources = sources_in(build)
    current = {entry_of(file) for source in sources for file in with_headers(source)}
    passed = current.intersection(record.read_text().splitlines() if record.exists() else ())

    def check(source: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["clang-tidy", "--quiet", "-p", build, source], capture_output=True, text=True)

    chosen, failures = choose(sources, passed), 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for source, result in zip(chosen, pool.map(check, chosen), strict=True):
            if result.returncode == 0:
                passed.update(map(entry_of, with_headers(source)))
                record.write_text("".join(f"{entry}\n" for entry in sorted(passed)))
            else:
                failures += 1
                print(result.stdout or result.stderr, file=sys.stderr, flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

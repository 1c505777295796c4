#!/usr/bin/env python3
"""make-manual COMMAND OUTPUT: writes the manual page from the command's own help, so that the two cannot differ."""

import itertools
import re
import subprocess
import sys
from pathlib import Path

HEADING = re.compile(r"[A-Z][\w ]*:")
HELP_COLUMN = 30  # where CLI11 starts an entry's text; a name that reaches it has its text on the next line

ENDING = r""".SH ENVIRONMENT
.TP
.B BELTVISION_THREADS
How many threads the analysis uses on the CPU, unless an option says so.
.SH "SEE ALSO"
.BR gst\-inspect\-1.0 (1),
.BR gst\-launch\-1.0 (1).
The whole manual and the examples are in \fIshare/doc/beltvision\fR, under the prefix that the command is installed in.
"""


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + "".join(c if c.isascii() else rf"\[u{ord(c):04X}]" for c in escaped)


def is_continuation(line: str) -> bool:
    return line.startswith(" " * HELP_COLUMN)


class Help:
    """What --help prints: a description, a usage line, lists under headings, and a footer."""

    def __init__(self, command: list[str]) -> None:
        self.description: list[str] = []
        self.usage = ""
        self.lists: dict[str, list[list[str]]] = {}
        self.footer: list[str] = []
        entries: list[list[str]] = []
        text = subprocess.check_output([*command, "--help"], encoding="utf-8")
        for line, following in itertools.pairwise([*map(str.rstrip, text.splitlines()), ""]):
            if HEADING.fullmatch(line):
                entries = self.lists.setdefault(line[:-1].lower(), [])
            elif not self.lists and "[OPTIONS]" in line:
                self.usage = line.removeprefix("Usage: ").replace(command[0], "beltvision")
            elif entries and is_continuation(line):
                entries[-1].append(line.strip())
            elif self.lists and line.startswith(" "):
                alone = is_continuation(following) and not line[:HELP_COLUMN].endswith("  ")
                parts = [line] if alone else [line[:HELP_COLUMN], line[HELP_COLUMN:]]
                entries.append([" ".join(part.split()) for part in parts if part])
            elif line:
                (self.footer if self.lists else self.description).append(line)

    def subcommands(self) -> list[str]:
        return [entry[0].split(",")[0] for entry in self.lists.get("subcommands", [])]

    def arguments(self) -> list[str]:
        lines = []
        for heading, entries in self.lists.items():
            for name, *text in entries if heading != "subcommands" else []:
                if "--help" not in name:
                    lines += [".TP", rf"\fB{roff(name)}\fR", *map(roff, text)]
        return lines


def sections_of(program: str, words: list[str], common_footer: list[str]) -> list[str]:
    page = Help([program, *words])
    lines = [f'.SS "{" ".join(words)}"', rf"\fB{roff(page.usage)}\fR", ".PP", *map(roff, page.description)]
    lines += page.arguments()
    for line in page.footer:
        if line not in common_footer:
            lines += [".PP", roff(line)]
    for name in page.subcommands():
        lines += sections_of(program, [*words, name], common_footer)
    return lines


def manual_of(program: str) -> str:
    top = Help([program])
    if not top.subcommands():
        sys.exit(f"{program} --help lists no subcommands.")
    version = subprocess.check_output([program, "--version"], text=True).strip()
    summary = " ".join(top.description).rstrip(".")
    lines = [f'.TH BELTVISION 1 "" "beltvision {version}" "User Commands"', ".ad l", ".nh"]
    lines += [".SH NAME", rf"beltvision \- {summary[0].lower()}{summary[1:]}"]
    lines += [".SH SYNOPSIS", rf"\fB{roff(top.usage)}\fR", ".SH OPTIONS", ".TP", r"\fB\-h,\-\-help\fR"]
    lines += ["Print the help, also of a subcommand", *top.arguments(), ".SH SUBCOMMANDS"]
    for name in top.subcommands():
        lines += sections_of(program, [name], top.footer)
    return "\n".join([*lines, '.SH "EXIT STATUS"', *map(roff, top.footer), ENDING])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(manual_of(str(Path(sys.argv[1]).absolute())), encoding="ascii")

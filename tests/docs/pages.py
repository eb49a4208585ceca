"""Reads the manual's Markdown into the parts that its tests look at."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PART = re.compile(
    r"^ *```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```$|(?<=\n\n)(?P<indented>(?:    .*\n)+)|^(?P<prose>.+)",
    re.MULTILINE,
)
COMMAND = re.compile(r"\s*(collect|fold|render|flamepipe|cc|perf|for|eval|make|sudo|spark-submit|[\w.]+/\S+) ")


@dataclass
class Piece:
    place: str  # FILE:LINE
    text: str


def script_of(block):
    """The commands of a block, or None if it shows something else."""
    if block["indented"]:
        return textwrap.dedent(block["indented"]) if COMMAND.match(block["indented"]) else None
    if block["language"] == "console":
        return "\n".join(re.findall(r"^\$ (.*)", block["fenced"], re.MULTILINE))
    return block["fenced"] if block["language"] in ("sh", "bash") else None


class Page:
    """`prose` has the lines outside blocks, and `commands` a script for each block of commands."""

    def __init__(self, path):
        self.path = Path(path).resolve()
        self.prose = []
        self.commands = []
        name = self.path.relative_to(ROOT) if self.path.is_relative_to(ROOT) else path
        text = self.path.read_text(encoding="utf-8")
        for part in PART.finditer(text):
            line = text.count("\n", 0, part.start()) + 1
            if part["prose"] is not None:
                self.prose.append(Piece(f"{name}:{line}", part["prose"]))
            elif script := script_of(part):
                self.commands.append(Piece(f"{name}:{line}", script.strip()))

    def find(self, pattern):
        """The first group of each match in the prose."""
        return [Piece(line.place, match[1]) for line in self.prose for match in re.finditer(pattern, line.text)]

    def code(self):
        """The code spans, and the lines of the commands."""
        spans = [Piece(span.place, span.text.replace("\\|", "|")) for span in self.find(r"(?<!`)`([^`]+)`(?!`)")]
        return spans + [Piece(block.place, line) for block in self.commands for line in block.text.splitlines()]

    def anchors(self):
        """As GitHub makes them from the headings."""
        return {re.sub(r"[^\w -]", "", title.text.lower()).replace(" ", "-") for title in self.find(r"^#+ (.*)")}

#!/usr/bin/python3
"""Reads symfold's --help. Run, it rewrites the commands and options in man/symfold.1."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[1]
BEGIN = '.\\" What follows is written by scripts/help_pages.py.\n'
END = '.\\" The end of what is written by scripts/help_pages.py.\n'


@dataclass(frozen=True)
class Option:
    letter: str
    name: str
    value: str
    help: str


@dataclass
class Page:
    command: str  # such as "cache add"
    operands: str
    description: str
    examples: list[str]
    options: dict[str, list[Option]]  # by heading; "Options" are the command's own


def parse_options(block: str) -> list[Option]:
    entries = re.findall(r"^  (?:-(\w), )?--([\w-]+)(?: (\S+))?\s+(.*(?:\n {4,}.*)*)", block, re.MULTILINE)
    return [Option(letter, name, value, " ".join(text.split())) for letter, name, value, text in entries]


def read_pages(binary: Path, command: str = "") -> Iterator[Page]:
    text = subprocess.run([binary, *command.split(), "--help"], capture_output=True, text=True, check=True).stdout
    usage, description, *blocks = text.split("\n\n")
    sections = dict(block.split(":\n", 1) for block in blocks if ":\n  " in block)
    if "Commands" in sections:
        for name in re.findall(r"^  (\S+)", sections["Commands"], re.MULTILINE):
            yield from read_pages(binary, f"{command} {name}".strip())
        return
    examples = [line.strip() for line in sections.pop("Example", "").splitlines()]
    options = {heading: parse_options(block) for heading, block in sections.items()}
    yield Page(command, usage.split("[OPTIONS]")[1].strip(), " ".join(description.split()), examples, options)


def escape(text: str) -> str:
    return re.sub(r"(?<![A-Za-z])-", r"\\-", text.replace("\\", "\\e"))


def prose(text: str) -> str:
    """Sentences on lines of their own, wrapped as mandoc wants them."""
    sentences = re.split(r"(?<=[a-z)`][.?]) (?=\S)", re.sub(r"`([^`]*)`", r"\\fB\1\\fR", escape(text)))
    lines = (line.strip() for sentence in sentences for line in re.findall(r"\S.{0,74}(?= |$)|\S+", sentence))
    return "".join(("\\&" if line[0] in ".'" else "") + line + "\n" for line in lines)


def option_list(options: list[Option]) -> str:
    text = ""
    for option in options:
        letter = f"\\fB\\-{option.letter}\\fR, " if option.letter else ""
        value = f" \\fI{escape(option.value)}\\fR" if option.value else ""
        name = option.name.replace("-", "\\-")
        text += f".TP\n{letter}\\fB\\-\\-{name}\\fR{value}\n{prose(option.help)}"
    return text


def generated_text(pages: list[Page]) -> str:
    shared: dict[str, dict[Option, None]] = {}
    text = ".SH COMMANDS\n"
    for page in pages:
        text += f'.SS "{f"{page.command} {page.operands}".strip()}"\n{prose(page.description)}'
        text += ".IP\n.EX\n" + "".join(escape(line) + "\n" for line in page.examples) + ".EE\n"
        text += option_list(page.options.get("Options", []))
        for heading, options in page.options.items():
            if heading != "Options":
                shared.setdefault(heading, {}).update(dict.fromkeys(options))
    text += ".SH OPTIONS\n" + prose("Commands share these. `symfold COMMAND --help` lists those that one takes.")
    return text + "".join(f'.SS "{heading}"\n{option_list(list(options))}' for heading, options in shared.items())


def updated_manual(binary: Path) -> str:
    manual = (ROOT / "man/symfold.1").read_text()
    return manual[: manual.index(BEGIN)] + BEGIN + generated_text(list(read_pages(binary))) + manual[manual.index(END):]


if __name__ == "__main__":
    (ROOT / "man/symfold.1").write_text(updated_manual(ROOT / "build/symfold"))

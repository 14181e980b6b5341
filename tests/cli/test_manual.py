"""The manual, --help and the completions say what the program does."""

import os
import re
import shlex
import shutil
import subprocess

import help_pages
import pytest
from example_traces import write_etl, write_jfr, write_nettrace
from harness import BINARY, ROOT, check_call, perf_record, tool

DOCUMENTS = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
PAGES = list(help_pages.read_pages(BINARY))


def examples_in(document):
    return re.findall(r"^```sh\n(.*?)^```", document.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    check_call(tool("cc"), "-O2", "-g", "-fno-omit-frame-pointer", ROOT / "examples/demo/spell.c", "-o", folder / "app")
    perf_record(folder / "perf.data", folder / "app", options=("-g", "-F", 200, "--switch-events"))
    for copy in ("before.data", "after.data"):
        shutil.copy(folder / "perf.data", folder / copy)
    write_etl(folder / "trace.etl")
    write_nettrace(folder / "app.nettrace")
    write_jfr(folder / "app.jfr")
    return folder


@pytest.mark.parametrize("document", [path for path in DOCUMENTS if examples_in(path)], ids=lambda path: path.name)
def test_the_examples_run(symfold, traces, tmp_path, document):
    folder = shutil.copytree(traces, tmp_path / "work")
    env = symfold.env | {"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}
    for example in examples_in(document):
        check_call("bash", "-exo", "pipefail", "-c", example, cwd=folder, env=env, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: path.name)
def test_links_lead_somewhere(document):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", document.read_text(), flags=re.DOTALL)
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = document.parent / path if path else document
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
        anchors = ["", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)]
        if not target.exists() or anchor not in anchors:
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_man_page_is_in_step_with_help():
    assert (ROOT / "man/symfold.1").read_text() == help_pages.updated_manual(BINARY), "run scripts/help_pages.py"


def test_the_library_page_names_every_function():
    functions = set(re.findall(r"\b(symfold_\w+)\(", (ROOT / "src/api/symfold.h").read_text()))
    assert functions == set(re.findall(r"\bsymfold_\w+", (ROOT / "man/symfold.3").read_text()))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.command)
def test_every_command_has_an_example_that_parses(symfold, page):
    own = [line for line in page.examples if line.startswith(f"symfold {page.command}")]
    assert own
    for example in own:
        assert "Usage:" in symfold.text(*shlex.split(example)[1:], "--help")


def bash_completions(*words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _symfold; echo "${COMPREPLY[@]}"'
    return check_call("bash", "-c", script, ROOT / "scripts/completion/symfold.bash", BINARY, *words).split()


def zsh_completions(*words):
    """What the function hands to zsh's own helpers, which need a terminal to run."""
    script = """_describe() { print -rl -- ${(P)2} }; _arguments() { print -rl -- "$@" }
        words=("$@"); CURRENT=$#; source $0"""
    return check_call(tool("zsh"), "-fc", script, ROOT / "scripts/completion/_symfold", BINARY, *words)


def test_bash_completes_commands_options_and_choices():
    assert bash_completions("fl") == ["flame"]
    assert bash_completions("cache", "p") == ["path", "prune", "push"]
    assert bash_completions("top", "perf.data", "--fold") == ["--fold", "--fold-percent"]
    assert bash_completions("top", "--by", "") == ["function", "module", "line", "thread", "process", "label"]
    assert bash_completions("top", "--format", "=", "j") == ["json"]
    assert bash_completions("top", "") == []


def test_zsh_completes_commands_options_and_choices():
    assert "\nflame:an interactive" in zsh_completions("")
    assert "\nprune:" in zsh_completions("cache", "")
    assert re.search(r"^\*--format=\[.*\]:choice:\(text csv json\)$", zsh_completions("top", "--"), re.MULTILINE)

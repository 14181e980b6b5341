"""The manual, --help and the completions say what the program does."""

import os
import re
import shlex
import shutil
import subprocess
from itertools import takewhile

import help_pages
import pytest
from example_traces import write_etl, write_jfr, write_nettrace
from harness import BINARY, ROOT, check_call, perf_record, tool

DOCUMENTS = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
WALKTHROUGH = ROOT / "docs/walkthrough.md"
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


def outside_blocks(document):
    return re.sub(r"```.*?```", "", document.read_text(), flags=re.DOTALL)


def name_of(document):
    return str(document.relative_to(ROOT))


@pytest.mark.parametrize("document", [path for path in DOCUMENTS if examples_in(path) and path != WALKTHROUGH],
                         ids=name_of)
def test_the_examples_run(symfold, traces, tmp_path, document):
    folder = shutil.copytree(traces, tmp_path / "work")
    env = symfold.env | {"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}
    for example in examples_in(document):
        check_call("bash", "-exo", "pipefail", "-c", example, cwd=folder, env=env, stdin=subprocess.DEVNULL)


def test_the_walkthrough_finds_the_hot_line_and_proves_the_gain(symfold, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").mkdir()
    (tmp_path / "build/symfold").symlink_to(BINARY)
    script = "".join(examples_in(WALKTHROUGH))
    shown = check_call("bash", "-exo", "pipefail", "-c", script, cwd=tmp_path, env=symfold.env,
                       stdin=subprocess.DEVNULL)
    assert re.search(r"^Callers .* find_shares$", shown, re.MULTILINE)
    assert re.search(r" 37 +out\[i\] = orders\[i\] / add_up\(orders, count\);\n.*→ add_up\n", shown)
    assert len(set(re.findall(r"^\d+ large orders$", shown, re.MULTILINE))) == 1, "the fix changed the answer"
    assert "\nFaster: " in shown
    assert re.search(r"\*  add_up$", shown, re.MULTILINE)
    folder = tmp_path / "build/walkthrough"
    assert (folder / "report.md").read_text().startswith("**Faster:**")
    for kept in "perf.data", "before.json.gz":
        assert symfold.json("top", folder / kept)["rows"][0]["name"] == "add_up"


@pytest.mark.parametrize("document", DOCUMENTS, ids=name_of)
def test_links_lead_somewhere(document):
    prose = re.sub(r"`[^`\n]*`", "", outside_blocks(document))
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = document.parent / path if path else document
        headings = re.findall(r"^#+ (.*)", outside_blocks(target), re.MULTILINE) if anchor and target.exists() else []
        anchors = ["", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)]
        if not target.exists() or anchor not in anchors:
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    pages = [page.relative_to(index.parent) for page in index.parent.rglob("*.md") if page != index]
    assert [page for page in pages if f"({page})" not in index.read_text()] == []


def test_the_pages_that_code_and_scripts_name_exist():
    folders = "bench", "cache", "debian", "examples", "man", "scripts", "src", "symbols", "tests/cli"
    # Specifications in other projects' folders called docs have capitals in their names.
    mentions = check_call("grep", "-rIoE", r"\bdocs/[a-z/-]+\.md", *folders, cwd=ROOT).splitlines()
    assert [mention for mention in mentions if not (ROOT / mention.split(":")[1]).exists()] == []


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
        options = takewhile(lambda word: word != "--", shlex.split(example)[1:])
        assert "Usage:" in symfold.text(*options, "--help")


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

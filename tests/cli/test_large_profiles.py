"""Every view of a very deep stack and of very many stacks."""

import itertools
import json

import pytest
from harness import SANITIZED

DEPTH = 100_000
DEEP = ";".join(f"f{depth % 1000}" for depth in range(DEPTH)) + " 7\n"
# Names at each of three levels. A million stacks take minutes under sanitizers, and reach no other code.
NAMES = 40 if SANITIZED else 100
MANY = NAMES**3


def test_a_very_deep_stack(symfold, tmp_path):
    path = tmp_path / "deep.folded"
    path.write_text(DEEP)
    assert symfold.text("folded", path) == DEEP
    assert symfold.folded(path, "--group=f->F", "--fold-percent=1") == {"F": 7}
    assert [row["inclusive"] for row in symfold.json("top", "-n", 0, path)["rows"]] == [7] * 1000
    assert [row["name"] for row in symfold.json("callers", "--exact", "f0", path)["callers"]] == ["ROOT", "f999"]
    deepest = symfold.json("tree", path)["nodes"][-1]
    assert (deepest["depth"], deepest["name"], deepest["exclusive"]) == (DEPTH, "f999", 7)
    assert symfold.text("tree", path, "--invert", "--format=csv").splitlines()[-1].startswith("100000,99999,100000,f0,")
    assert len(symfold.text("tree", path).splitlines()) < 70
    assert "[100000] f999\n" in symfold.text("tree", path, "--depth=0")
    assert symfold.text("flame", path).count("<title>") == DEPTH + 1
    assert symfold.text("diff", path, path, "--format=folded") == DEEP[:-1] + " 7\n"
    assert symfold.text("diff", path, path, "--format=svg").count("<title>") == DEPTH + 1


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """In byte order."""
    path = tmp_path_factory.mktemp("many") / "many.folded"
    levels = ([f"{letter}{number:02}" for number in range(NAMES)] for letter in "abc")
    path.write_text(" 1\n".join(map(";".join, itertools.product(*levels))) + " 1\n")
    return path


def test_a_million_stacks(symfold, many):
    assert symfold.run("folded", many).stdout == many.read_bytes()
    assert {row["inclusive"] for row in symfold.json("top", "-n", 0, many)["rows"]} == {NAMES**2}
    assert [row["weight"] for row in symfold.json("callers", "b07", "-n", 0, many)["callees"]] == [NAMES] * NAMES
    assert len(symfold.text("tree", "--invert", many).splitlines()) < 160
    assert symfold.text("flame", many).count("<title>") == 1 + NAMES + NAMES**2
    assert symfold.run("tree", many, "--format=folded").stdout.count(b" 1\n") == MANY
    assert symfold.text("diff", many, many, "--fail-above=0").endswith("No difference.\n")


def test_the_whole_tree_of_a_million_stacks(symfold, many):
    lines = symfold.run("tree", many, "--format=json").stdout.splitlines()
    last = json.loads(lines[-3])
    assert (last["id"], last["name"], last["exclusive"]) == (NAMES + NAMES**2 + MANY, f"c{NAMES - 1}", 1)

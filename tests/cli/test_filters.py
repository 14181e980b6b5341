"""PerfView's patterns and the presets."""

import json
import random
import re
from collections import Counter

import pytest
from harness import corpus, parse_folded
from stacks import folded_text, random_stacks, script_text

SHOP = "shop!main;shop!parse;libc!malloc;libc!sbrk 5\nshop!main;libc!qsort;libc!msort;shop!less 3\n"


def test_the_tree_equals_perfviews_answers(symfold):
    cases = json.loads(corpus("patterns/cases.json").read_text())
    source = corpus("patterns/input.folded")
    assert cases
    for case in cases:
        keys = "group", "fold", "include", "exclude", "fold_percent"
        options = [f"--{key.replace('_', '-')}={case[key]}" for key in keys if case[key]]
        text = symfold.text("tree", source, "--collapse-recursion", "--format=folded", *options)
        assert [line for line in text.splitlines() if not line.endswith(" 0")] == case["expected_folded"], case["name"]


@pytest.mark.parametrize(
    "options, expected",
    [
        (["--group={%}!->$1"], {"shop;libc": 5, "shop;libc;shop": 3}),
        (["--group=libc!->C;^C->system"], {"shop!main;shop!parse;system": 5, "shop!main;system;shop!less": 3}),
        (["--group=shop!->", "--group=!=>OTHER", "--include=qsort"], {"shop!main;OTHER <<libc!qsort>>;shop!less": 3}),
        (["--fold=LIBC!"], {"shop!main;shop!parse": 5, "shop!main;shop!less": 3}),
        (["--include=main;less|sbrk", "--exclude=msort"], {"shop!main;shop!parse;libc!malloc;libc!sbrk": 5}),
        (["--fold=@sort$", "--exclude=@^libc!.{4}$"], {"shop!main;shop!less": 3}),
        (["--fold-percent=37.6"], {"shop!main;shop!parse;libc!malloc;libc!sbrk": 5, "shop!main": 3}),
    ],
)
def test_patterns(symfold, options, expected):
    assert symfold.folded(*options, stdin=SHOP) == expected


def test_recursion_collapses_only_when_asked(symfold):
    assert symfold.folded("--fold=x", stdin="a;b;x;b;a 1\n") == {"a;b;b;a": 1}
    assert symfold.folded("--fold=x", "--collapse-recursion", stdin="a;b;x;b;a 1\n") == {"a;b;a": 1}


def test_patterns_see_the_module_whatever_is_shown(symfold):
    script = script_text([(0, 1, "main;/lib/libc.so.6!read"), (1, 1, "main;read")])
    assert symfold.folded("--fold=^libc*!", stdin=script) == {"app;main": 1, "app;main;read": 1}


@pytest.mark.parametrize(
    "preset, expected",
    [
        ("modules", "app;module app;module libc.so.6;module [kernel.kallsyms]"),
        (
            "module-entries",
            "app;module app <<app!Shop::run>>;module libc.so.6 <<libc.so.6!write>>;"
            "module [kernel.kallsyms] <<[kernel.kallsyms]!sys_write>>",
        ),
        ("classes", "app;class app!Shop;write;[libc.so.6];sys_write"),
        ("just-my-code", "app;Shop::run;Shop::save;OTHER <<libc.so.6!write>>"),
        ("no-kernel", "app;Shop::run;Shop::save;write;[libc.so.6]"),
        ("no-unnamed", "app;Shop::run;Shop::save;write;sys_write"),
    ],
)
def test_presets(symfold, preset, expected):
    stack = "Shop::run;Shop::save;/lib/libc.so.6!write;/lib/libc.so.6![unknown];[kernel.kallsyms]!sys_write"
    assert symfold.folded("--preset", preset, stdin=script_text([(0, 1, stack)])) == {expected: 1}
    assert preset in symfold.text("top", "--help")


@pytest.mark.parametrize(
    "name, group",
    [
        ("a::(anonymous namespace)::f<std::map<b::c> >(d::e)", "class a::(anonymous namespace)"),
        ("m!vector<a::b>::operator<<", "class m!vector<a::b>"),
        ("App!Shop.Cart.Add(System.String)", "class App!Shop.Cart"),
        ("App!Shop.Cart..ctor", "class App!Shop.Cart"),
        ("libc.so.6!sort<a::b>", "libc.so.6!sort<a::b>"),
        ("app!f.isra.0", "app!f.isra.0"),
    ],
)
def test_the_class_of_a_name(symfold, name, group):
    assert symfold.folded("--preset=classes", stdin=f"{name} 1\n") == {group: 1}


@pytest.mark.parametrize("view", ["folded", "top", "tree", "callers main", "flame", "diff -"])
def test_every_view_takes_patterns(symfold, tmp_path, view):
    (tmp_path / "shop").write_text(SHOP)
    stdin = "shop!main;libc!malloc 1\n"
    assert "malloc" in symfold.text(*view.split(), tmp_path / "shop", "--fold=parse", stdin=stdin)
    assert "malloc" not in symfold.text(*view.split(), tmp_path / "shop", "--fold=parse;malloc", stdin=stdin)


@pytest.mark.parametrize(
    "option, message",
    [
        ("--fold=ok;a{b", "--fold: bad pattern 'a{b': unclosed '{' at character 2"),
        ("--group=é}->x", "--group: bad pattern 'é}': unmatched '}' at character 2"),
        ("--include=@a**b", "--include: bad pattern '@a**b': quantifier does not follow a repeatable item"),
        ("--preset=mine", "no preset 'mine'; there are modules, "),
        ("--fold-percent=101", "101 is more than 100"),
    ],
)
def test_a_bad_pattern_is_a_usage_error_before_any_trace_is_read(symfold, option, message):
    assert message in symfold.run("top", option, "missing.data", status=2).stderr


def test_a_pattern_that_matches_nothing_gets_a_note(symfold):
    done = symfold.run("folded", "--fold=sbrk;absent", stdin=SHOP)
    assert done.stderr == "symfold: note: --fold pattern 'absent' matches nothing\n"
    assert "empty item" in symfold.run("folded", "--include=main;", stdin=SHOP).stderr


@pytest.mark.parametrize("pattern", ["*a*a*a*a*a*a*a*a{b|c}x%y", "%a%a%a%ax%y", "{a|a}" * 40 + "x%y"])
@pytest.mark.parametrize("length", [3000, 200_000])
def test_wildcards_need_no_backtracking_budget(symfold, pattern, length):
    missed, matched = "a" * length + "ybx", "a" * 50 + "xyaaaaaaaabxy"
    stacks = f"main;{missed} 1\nmain;{matched} 2\n"
    assert symfold.folded("--fold", pattern, stdin=stacks) == {f"main;{missed}": 1, "main": 2}


def test_wildcards_capture_what_a_backtracking_matcher_does(symfold):
    generator = random.Random(1)
    meanings = {"*": ".*", "%": r"[\w.?]*", "{": "(", "}": ")"}
    names = {"".join(generator.choices("abA:", k=generator.randint(1, 12))) for _ in range(300)}
    stacks = "".join(f"{name} 1\n" for name in names)
    for _ in range(40):
        runs = ["".join(generator.choices("ab:**%%^", k=generator.randint(1, 3))) for _ in range(5)]
        pattern = "{}{{{}|{}}}{{{}}}{}".format(*runs)
        regex = re.compile("".join(meanings.get(c, c) for c in pattern), re.IGNORECASE)
        groups = ((name, regex.search(name)) for name in names)
        expected = Counter(found.expand(r"<\g<0>,\1,\2>") if found else name for name, found in groups)
        assert symfold.folded("--group", f"{pattern}-><$0,$1,$2>", stdin=stacks) == expected, pattern


def test_no_pattern_runs_without_bound(symfold):
    done = symfold.run("folded", "--fold", "@(a+)+b[cd]", stdin=f"main;{'a' * 3000}yb 1\n", status=2)
    assert "takes too long to match" in done.stderr


@pytest.mark.parametrize("seed", range(20))
def test_grouping_and_folding_keep_the_total(symfold, seed):
    generator = random.Random(seed)
    choices = ["--group={%}!->$1", "--group=m!=>M", "--group=^a->A", "--group=b->", "--group=a", "--fold=a"]
    choices += ["--fold=!f", "--fold=*", "--preset=modules", "--collapse-recursion"]
    choices += [f"--fold-percent={generator.uniform(0, 80)}"]
    options, stacks = generator.sample(choices, generator.randint(1, 4)), random_stacks(seed)
    folded = symfold.folded(*options, stdin=folded_text(stacks))
    assert folded.total() == stacks.total()
    assert +parse_folded(symfold.text("tree", "--format=folded", *options, stdin=folded_text(stacks))) == folded
    rows = symfold.json("top", "-n", 0, *options, stdin=folded_text(stacks))["rows"]
    assert sum(row["exclusive"] for row in rows) == stacks.total()


@pytest.mark.parametrize("seed", range(3))
def test_include_and_exclude_split_a_profile_in_two(symfold, seed):
    stacks = random_stacks(seed)
    included = Counter({stack: weight for stack, weight in stacks.items() if "!f" in stack})
    assert symfold.folded("--include=!f", stdin=folded_text(stacks)) == included
    assert symfold.folded("--exclude=!f", stdin=folded_text(stacks)) == stacks - included

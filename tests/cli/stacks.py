"""Small and seeded profiles for the tests of views, and plain reference answers for them."""

import random
from collections import Counter


def folded_text(stacks):
    return "".join(f"{stack} {weight}\n" for stack, weight in stacks.items())


def script_text(samples, event="cpu-clock"):
    """perf script text for (milliseconds, period, "root;leaf") samples, which may go on with comm, pid and tid.

    A frame is `function` or `module!function`.
    """
    text = ""
    for ms, period, stack, *thread in samples:
        comm, pid, tid = thread or ("app", 10, 10)
        text += f"{comm} {pid}/{tid} [000] {100 + ms / 1000:.6f}: {period} {event}:\n"
        for frame in reversed(stack.split(";")):
            module, _, function = frame.rpartition("!")
            address = "ffffffff81001000" if module == "[kernel.kallsyms]" else "401000"
            text += f"\t{address:>16} {function} ({module or '/home/me/app'})\n"
        text += "\n"
    return text


# Some are prefixes of others, around the bytes that end a name in folded text.
NAMES = ["a", "a.b", "a b", "a 1", "a<T>", "ab", "b", "m!f", "m!g", "m!?", "n!f", "n!h", "é"]


def random_stacks(seed, count=200):
    generator = random.Random(seed)
    stacks = Counter()
    for _ in range(count):
        names = NAMES[: generator.choice((3, 6, len(NAMES)))]
        stacks[";".join(generator.choices(names, k=generator.randint(1, 7)))] += generator.randint(1, 300)
    return stacks


def inclusive_by_path(stacks):
    paths = Counter()
    for stack, weight in stacks.items():
        frames = stack.split(";")
        for depth in range(1, len(frames) + 1):
            paths[";".join(frames[:depth])] += weight
    return paths


def inverted(stacks):
    return Counter({";".join(reversed(stack.split(";"))): weight for stack, weight in stacks.items()})


def node_paths(tree):
    """The nodes of `tree --format json` by their paths, with "" for the root."""
    paths = {}
    for node in tree["nodes"]:
        parent = paths.get(node["parent"], (None,))[0]
        assert (parent is None) == (node["id"] == 0)
        paths[node["id"]] = ("" if parent is None else f"{parent};{node['name']}".lstrip(";"), node)
    assert len(dict(paths.values())) == len(tree["nodes"])
    return dict(paths.values())

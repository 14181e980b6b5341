"""What the user docs show stays: flags, their choices, JSON keys, routes and exported functions."""

import re

import help_pages
from example_traces import write_etl, write_nettrace
from harness import BINARY, FIXTURES, ROOT, check_call, tool
from viewer import serve


def key_paths(value, path=""):
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from key_paths(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from key_paths(member, f"{path}[]")


def flags():
    for page in help_pages.read_pages(BINARY):
        words = set()
        for option in (option for options in page.options.values() for option in options):
            words |= {f"--{option.name}", f"-{option.letter}"} - {"-"}
            words |= {f"--{option.name}={choice}" for choice in option.value.split("|") if "|" in option.value}
        yield f"flags of {page.command}", words


def json_keys(symfold, folder, app):
    etl, nettrace = write_etl(folder / "trace.etl"), write_nettrace(folder / "app.nettrace")
    demo = (ROOT / "examples/demo/perf.data.xz", "--symbols", ROOT / "examples/demo")
    symfold.run("cache", "add", app.whole)
    runs = {
        "top": [(etl, "--when"), (etl, "--by", "thread"), (*demo, "--by", "line")],
        "tree": [(etl,)],
        "callers": [("suggest", *demo)],
        "diff": [(etl, nettrace), (demo[0], *demo, "--fail-above", 100)],
        "annotate": [(*demo, "--asm")],
        "modules": [(etl,), demo],
        "info": [(etl,), (nettrace,), demo],
        "samples": [(*demo, "--end", 500)],
        "events": [(nettrace, "--type", "Allocation"), (etl, "--type", "images"), (etl, "--type", "absent")],
        "jit": [(nettrace, "--match", "Serialize"), (etl,)],
        "gc": [(nettrace,), (etl,)],
        **{report: [(etl,), (nettrace,)] for report in ("cpu", "switches", "delays", "memory")},
        "symbolize": [(app.whole, hex(app.address))],
        "fetch": [(etl,)],
        "cache list": [()],
    }
    for command, argument_lists in runs.items():
        replies = [symfold.json(*command.split(), *arguments) for arguments in argument_lists]
        yield f"JSON of {command}", {path[1:] for reply in replies for path in key_paths(reply)}


def routes(symfold, folder):
    table = (ROOT / "src/viewer/routes.c").read_text()
    shared = re.search(r"view_parameters\[\] =([^;]*);", (ROOT / "src/viewer/request.c").read_text())[1]
    yield "parameters of every route", set(re.findall(r"[a-z-]+", shared))
    demo = (ROOT / "examples/demo/perf.data.xz", "--symbols", ROOT / "examples/demo", "--base", folder / "trace.etl")
    with serve(symfold, *demo) as diff, serve(symfold, *demo[:3]) as plain:
        for route, parameters in re.findall(r'\{"api/(\w+)", "(.*?)"', table):
            names = set(parameters.split())
            yield f"parameters of api/{route}", names
            values = {"function": "suggest", "search": "e", "module": "spell"}
            asked = {name: values[name] for name in names & values.keys()} | {"fold": "absent"}
            replies = [plain.get(route, **asked), diff.get(route, **asked)]
            replies += [plain.get(route, by=by) for by in ("line", "thread") if "by" in names]
            if isinstance(replies[0], dict):
                yield f"JSON of api/{route}", {path[1:] for reply in replies for path in key_paths(reply)}
        yield "JSON of a refused request", set(plain.get("top", 400, fold="{"))


def functions():
    for library, option in (("libsymfold.so.0", "--dynamic"), ("libsymfold.a", "--extern-only")):
        listing = check_call(tool("nm"), option, "--defined-only", BINARY.parent / library)
        yield f"exports of {library}", set(re.findall(r" [B-Z] (\S+)", listing))


def words_of_the_user_docs():
    for_maintainers = {"architecture.md", "index-format.md"}
    pages = [ROOT / "README.md", ROOT / "src/api/symfold.h", *ROOT.glob("man/*"), *ROOT.glob("docs/**/*.md")]
    text = " ".join(page.read_text() for page in pages if page.name not in for_maintainers)
    return set(re.findall(r"\w[\w-]*", re.sub(r"\\f[BIRP]", " ", text).replace("\\-", "-")))


def last_name(word):
    """`rows[].name` and `--by=name` are shown as `name`, and an export without its version."""
    return re.split("[.=]", re.split("[@:]", word)[0])[-1].lstrip("-")


def test_nothing_promised_is_gone_and_all_that_the_docs_show_is_listed(symfold, tmp_path, app):
    offered = dict([*flags(), *json_keys(symfold, tmp_path, app), *routes(symfold, tmp_path), *functions()])
    lines = (FIXTURES / "interface.txt").read_text().splitlines()
    promised = {subject: set(words.split()) for subject, words in (line.split(":", 1) for line in lines)}
    gone = {subject: words - offered.get(subject, set()) for subject, words in promised.items()}
    gone = {subject: words for subject, words in gone.items() if words}
    assert gone == {}, "take these from interface.txt only if users gain, with the upgrade step in the changelog"

    documented = words_of_the_user_docs()
    shown = {subject: {word for word in words if last_name(word) in documented} for subject, words in offered.items()}
    shown = {subject: words | promised.get(subject, set()) for subject, words in shown.items()}
    listing = tmp_path / "interface.txt"
    listing.write_text("".join(f"{subject}: {' '.join(sorted(words))}\n" for subject, words in sorted(shown.items())))
    assert shown == promised, f"the docs show more than is listed; copy {listing} to tests/fixtures"

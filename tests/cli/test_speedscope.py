import json
from collections import Counter

import pytest
from browser import chromium
from harness import npm_package

SAMPLES = [("one 1", "<b>", 5), ("two 2", "idle", 70), ("one 1", "late", 7), ("one 1", "late", 1), ("one 1", "<b>", 2)]
TRACE = "".join(
    f"{thread} 1.00000{time}: {weight:10} cpu-clock: \n\t1 {leaf} (/app)\n\t2 main (/app)\n\n"
    for time, (thread, leaf, weight) in enumerate(SAMPLES)
)


def stacks(document, profile):
    names = [frame["name"] for frame in document["shared"]["frames"]]
    paths = (";".join(names[i] for i in stack) for stack in profile["samples"])
    return list(zip(paths, profile["weights"]))


def test_each_thread_is_a_profile_in_time_order(symfold):
    document = json.loads(symfold.text("speedscope", stdin=TRACE))
    two, one = document["profiles"]
    assert (two["name"], two["unit"], two["endValue"]) == ("two 2", "nanoseconds", 70)
    assert stacks(document, one) == [("one;main;<b>", 5), ("one;main;late", 8), ("one;main;<b>", 2)]


def test_merged_equals_folded(symfold):
    document = json.loads(symfold.text("speedscope", "--merged", stdin=TRACE))
    (profile,) = document["profiles"]
    assert Counter(dict(stacks(document, profile))) == symfold.folded(stdin=TRACE)


def test_fractions_stay(symfold):
    document = json.loads(symfold.text("speedscope", stdin="a;b 1.025\n"))
    assert stacks(document, document["profiles"][0]) == [("a;b", 1.025)]


@pytest.mark.parametrize("options", [[], ["--merged"], ["--include", "nothing"]])
def test_it_is_valid_against_the_schema(symfold, options):
    schema = json.loads((npm_package("speedscope") / "dist/release/file-format-schema.json").read_text())
    document = json.loads(symfold.text("speedscope", *options, stdin=TRACE))
    assert list(pytest.importorskip("jsonschema").Draft7Validator(schema).iter_errors(document)) == []


def test_speedscope_opens_it(symfold, tmp_path):
    page = npm_package("speedscope") / "dist/release/index.html"
    symfold.run("speedscope", "--merged", "-o", tmp_path / "app.json", stdin=TRACE)
    with chromium(webgl=True) as driver:
        driver.implicitly_wait(60)
        driver.get(page.as_uri())
        driver.find_element("id", "file").send_keys(str(tmp_path / "app.json"))
        driver.find_element("xpath", "//div[text()='Sandwich']").click()
        row = driver.find_element("xpath", "//tr[contains(., 'late')]")
        assert "8.00ns" in row.text

"""The viewer's page, driven in Chromium and Firefox."""

import json
import os
import subprocess

import pytest
from browser import resize, script_errors
from etl_writer import Etl
from harness import BINARY, ROOT
from nettrace_writer import NetTrace
from perf_writer import PerfData
from stacks import folded_text
from viewer import DOWN, ENTER, ESCAPE, LEFT, RIGHT, UP, Page, serve

MARKUP = "<script>document.title=1</script><img src=x>'"
FUNCTIONS = ["main", "parse", "render", "hot", MARKUP]
CODE, LIBRARY = 0x10000000, 0x20000000
# A sample for each millisecond. `hot` is called by `parse` at first, and later by `render`.
STACKS = 60 * ["main parse hot"] + 10 * ["main render hot", "main render LIBRARY", "main render LIBRARY", "main MARKUP"]


def samples():
    """Milliseconds, and addresses from the leaf up."""
    places = {name: CODE + 0x100 * index for index, name in enumerate([*FUNCTIONS[:-1], "MARKUP"])}
    places["LIBRARY"] = LIBRARY
    return [(ms, [places[name] + 16 for name in reversed(stack.split())]) for ms, stack in enumerate(STACKS, 1)]


def write_perf(path):
    data = PerfData()
    data.comm(10, "app", time=1)
    data.mmap(10, CODE, 0x1000, "//anon", time=2)
    data.mmap(10, LIBRARY, 0x1000, "/opt/gone/zip.so", time=3)
    for ms, stack in samples():
        data.sample(10, stack, period=1_000_000, time=ms * 1_000_000)
    path.write_bytes(data.file())
    lines = (f"{CODE + 0x100 * index:x} 100 App.{name}\n" for index, name in enumerate(FUNCTIONS))
    (path.parent / "perf-10.map").write_text("".join(lines))
    return "[zip.so]"


def write_etl(path):
    trace = Etl(cpus=1)
    trace.process(0, 40, "app.exe")
    trace.thread(0, 40, 44)
    trace.image(0, 40, LIBRARY, 0x1000, "\\zip.dll")
    for index, name in enumerate(FUNCTIONS):
        trace.method(1, 40, CODE + 0x100 * index, 0x100, name)
    for ms, stack in samples():
        trace.sample(ms * 1000, 44, stack[0])
        trace.stack(ms * 1000, 40, 44, stack)
    trace.write(path)
    return "[zip.dll]"


def write_nettrace(path):
    trace = NetTrace()
    trace.process_info(0, "app")
    trace.module(0, 1, "/App.dll")
    trace.module(0, 2, "/Zip.dll")
    trace.method(0, LIBRARY, "Zip.Deflate", method=9, module=2)
    for index, name in enumerate(FUNCTIONS):
        trace.method(0, CODE + 0x100 * index, "App." + name.replace(".", ""), method=index + 1)
    for ms, stack in samples():
        trace.sample(ms, stack)
    path.write_bytes(trace.bytes())
    return "Zip.Deflate"


def run_copied(symfold, page, suffix="", **options):
    """Runs the page's command line in a shell, with more options before its operands."""
    env = symfold.env | {"PATH": f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"}
    line = page.command_line().replace(" --", f" {suffix} --", 1)
    return subprocess.run(["sh", "-c", line], env=env, capture_output=True, check=True, **options).stdout


def table_of(top):
    """The cells that the page should show for the JSON of `symfold top`."""
    digits = 1 if top["total"] >= 1e8 else 3
    return [
        [row["name"], *(cell for key in ("exclusive", "inclusive")
                        for cell in (f"{100 * row[key] / top['total']:.2f}%", f"{row[key] / 1e6:,.{digits}f}"))]
        for row in top["rows"]
    ]


def test_an_investigation(symfold, tmp_path, each_driver):
    investigate(symfold, tmp_path, each_driver, write_perf)


@pytest.mark.parametrize("write", [write_etl, write_nettrace])
def test_the_same_in_other_formats(symfold, tmp_path, driver, write):
    investigate(symfold, tmp_path, driver, write)


def investigate(symfold, tmp_path, driver, write):
    trace = tmp_path / "it's a $trace"
    library = write(trace)
    with serve(symfold, trace) as server:
        page = Page(driver, server.url)
        page.click("#table-tab")
        whole = page.rows()
        assert whole[0][0] == "App.hot" and whole[0][1].startswith("70.")
        assert whole == table_of(symfold.json("top", trace))

        markup = next(name for name, *_ in whole if "<script>" in name)
        page.click(page.row(markup))
        assert page.text("#details h2") == markup
        page.click(page.row("App.hot"))
        page.click("#callers-tab")
        shown = page.rows(".callers section")
        assert [cells[:2] for cells in shown] == [["App.parse", "85.71%"], ["App.render", "14.29%"]]
        callers = json.loads(run_copied(symfold, page, "--format json"))["callers"]
        assert [float(cells[2]) for cells in shown] == [row["weight"] / 1e6 for row in callers]
        page.back()

        page.open_menu(page.row(library))
        page.choose_in_menu("Fold module")
        folded = page.rows()
        assert library not in [name for name, *_ in folded] and folded[1][0] == "App.render"
        assert folded == table_of(symfold.json("top", trace, "--fold", page.state()["fold"]))

        page.drag_timeline(0.7, 0.9)
        state = page.state()
        assert 65 < float(state["start"]) < 75 and 85 < float(state["end"]) < 95
        assert page.rows()[0][0] == "App.render"
        assert page.rows() == table_of(json.loads(run_copied(symfold, page, "--format json")))
        bookmark, narrowed = driver.current_url, page.rows()

        page.back()
        assert page.rows() == folded
        page.back()
        assert page.rows() == whole
        assert Page(driver, bookmark).rows() == narrowed
        assert len(driver.find_elements("css selector", "script, img")) == 2 and driver.title.endswith("symfold")
        assert script_errors(driver) == []


@pytest.fixture
def small(tmp_path):
    path = tmp_path / "small.folded"
    path.write_text(folded_text({"main;parse;lex": 50, "main;parse": 10, "main;draw;fill": 30, "main;-x 'y'": 10}))
    return path


def test_the_keyboard_reaches_everything(symfold, each_driver, small, tmp_path):
    driver = each_driver
    with serve(symfold, small) as server:
        page = Page(driver, server.url)
        page.press("1", DOWN, DOWN, RIGHT)
        assert page.text("#details h2") == "draw" and "30.00%" in page.text("#details .figures")
        page.press(ENTER, RIGHT, DOWN)
        assert page.text("#details h2") == "fill" and page.find("#unzoom").is_displayed()
        page.press(ESCAPE, "3")
        assert [name for name, *_ in page.rows()] == ["main", "parse", "draw", "fill", "-x 'y'"]
        assert page.text("tr[aria-selected=true] .name") == "fill"
        page.press(LEFT, LEFT, UP, RIGHT)
        assert [name for name, *_ in page.rows()] == ["main", "parse", "lex", "draw", "-x 'y'"]
        page.press("m", DOWN, DOWN, DOWN, DOWN, DOWN)
        page.navigating(lambda: page.press(ENTER))
        assert page.state()["exclude"] == "@^parse$" and page.text("#total") == "40 samples"
        page.press("i")
        assert [cells[:2] for cells in page.rows()][0] == ["fill", "75.00%"]
        page.press("2", "/", "'y")
        assert [name for name, *_ in page.rows()] == ["-x 'y'"] and page.text("#matched") == "25.00%"
        page.click(page.row("-x 'y'"))
        page.press(ENTER)
        assert json.loads(run_copied(symfold, page, "--format json"))["inclusive"] == 10

        page.press("1")
        run_copied(symfold, page, cwd=tmp_path)
        assert page.download("SVG", "small.svg") == (tmp_path / "flame.svg").read_bytes()
        assert script_errors(driver) == []


def test_a_bad_pattern_keeps_the_view_and_empty_and_error_states_are_told(symfold, driver, small):
    with serve(symfold, small, "--fold", "lex") as server:
        page = Page(driver, server.url + "&view=table")
        good = page.rows()
        assert good[0][:2] == ["parse", "60.00%"]
        page.find("#fold").send_keys(";{", ENTER)
        page.wait_for(lambda: driver.find_elements("css selector", "#fold + .fault"))
        page.wait_for(lambda: page.state()["fold"] == "lex")
        page.settle()
        assert "unclosed '{'" in page.text(".fault") and page.find("#fold").get_property("value") == "lex;{"
        assert page.rows() == good
        page.press(ESCAPE)
        assert not driver.find_elements("css selector", ".fault")

        page.find("#include").send_keys("absent", ENTER)
        page.settle()
        assert "No sample is left" in page.text("#state") and "'absent' matches nothing" in page.text("#state")
        page.click("#modules-tab")
        page.click("#state button")
        assert page.text("#total") == "100 samples"
        page.click("#table-tab")
        assert page.rows()[0][:2] == ["lex", "50.00%"]

        page = Page(driver, server.url + "&view=table&group=@(&by=nothing")
        page.wait_for(lambda: page.rows() == good)
        assert page.find("#group").get_property("value") == "@(" and page.find("#group + .fault").is_displayed()
    page.click("#tree-tab")
    assert "still running?" in page.text("#state")


def test_a_diff_in_a_narrow_dark_window(symfold, each_driver, small, tmp_path):
    driver = each_driver
    after = tmp_path / "after.folded"
    after.write_text(folded_text({"main;parse;lex": 50, "main;draw;fill": 150}))
    resize(driver, 500, 700)
    with serve(symfold, after, "--base", small) as server:
        page = Page(driver, server.url)
        light = page.find("body").value_of_css_property("background-color")
        assert page.rows("#details")[0] == ["fill", "30.00%", "75.00%", "+45.00"]
        page.press("t", "2")
        assert page.find("body").value_of_css_property("background-color") != light
        assert page.rows()[0] == ["fill", *2 * ["30.00%", "75.00%", "+45.00"]]
        assert page.rows()[1] == ["lex", *2 * ["50.00%", "25.00%", "−25.00"]]
        assert page.row("fill").size["width"] > 120
        assert run_copied(symfold, page) == symfold.run("diff", small, after).stdout
        page.click(page.row("fill"))
        page.click("#show-filters")
        for key in "1345":
            page.press(key)
            outside = """return [...document.querySelectorAll("button, input, select, canvas")]
                .filter((item) => !item.closest("table") && item.getBoundingClientRect().right > innerWidth).length"""
            assert driver.execute_script(outside) == 0 and not page.find("#state").is_displayed()
        page.press("t")
        assert script_errors(driver) == []


def test_pointing_at_the_flame_graph_and_choosing_threads(symfold, each_driver):
    driver = each_driver
    demo = ROOT / "examples/demo"
    with serve(symfold, demo / "perf.data.xz", "--symbols", demo, "--root", "none", "--include", "suggest") as server:
        page = Page(driver, server.url)
        canvas = page.find(".flame canvas")
        rows = [frame["name"] for frame in server.get("flame", include="suggest")["frames"]]
        place = 30 - canvas.size["width"] // 2, 17 + 19 * rows.index("edit_distance") - canvas.size["height"] // 2
        page.actions().move_to_element_with_offset(canvas, *place).perform()
        assert page.text("#tooltip .name") == "edit_distance"
        page.navigating(page.actions().double_click().perform)
        page.wait_for(lambda: page.rows("#details")[0][0].startswith("spell.c:") and "zoom" in page.state())
        page.open_picker("#tid")
        page.navigating(lambda: page.press(DOWN, DOWN, ENTER))
        page.click("#presets")
        page.choose_in_menu("modules")
        assert page.state().keys() == {"include", "function", "zoom", "tid", "preset"}
        assert script_errors(driver) == []

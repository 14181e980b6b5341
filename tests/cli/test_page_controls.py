"""What the page's controls show is what is applied, and each does what it offers, at any size."""

import os
import re
import shutil
import subprocess

import pytest
from browser import resize, script_errors
from harness import BINARY
from nettrace_writer import NetTrace
from perf_writer import PerfData
from stacks import folded_text, script_text
from viewer import DOWN, END, ENTER, ESCAPE, TAB, Page, serve

# A sample of 1 ms in each tenth of a second. `app` runs for 5 seconds, and then `other`.
EARLY = ["main;parse;libz.so!inflate", "main;parse;libz.so!inflate;libz.so!crc", "main;draw", "main;draw", "main;parse"]
SAMPLES = [(100 * n, 10**6, EARLY[n % 5], "app", 10, 10 + n % 2) for n in range(50)]
SAMPLES += [(100 * n, 10**6, "main;late", "other", 20, 20) for n in range(50, 80)]


@pytest.fixture
def server(symfold, tmp_path):
    (tmp_path / "trace.txt").write_text(script_text(SAMPLES))
    with serve(symfold, tmp_path / "trace.txt") as server:
        yield server


@pytest.fixture(autouse=True)
def no_script_errors(driver):
    yield
    assert [error for error in script_errors(driver) if "status of 400" not in error] == []


def test_the_range_is_the_one_in_its_boxes(driver, server):
    page = Page(driver, server.url + "#start=1000&end=2000")
    page.type("#start", "5000", TAB)
    page.wait_for(lambda: page.all("#start + .fault"))
    assert page.text(".fault").startswith("Not applied") and page.text("#total").startswith("10.000 ms")
    page.type("#end", "6000", ENTER)
    page.wait_for_state(start="5000", end="6000")
    assert (page.value("#start"), page.value("#end")) == ("5000", "6000") and not page.all(".fault")
    assert page.rows("#details")[0] == ["late", "100.00%"]
    page.back()
    assert (page.value("#start"), page.value("#end")) == ("1000", "2000")

    page.type("#end", "2.5s", ENTER)
    assert page.value("#end") == "2500" and page.text("#total").startswith("15.000 ms")
    page.type("#start", "5000", ENTER)
    page.drag_timeline(0.1, 0.2)
    page.wait_for(lambda: page.value("#start") == page.state()["start"] != "1000")
    assert not page.all(".fault")


def test_a_box_follows_the_view_again_after_a_refusal(driver, server):
    def refuse():
        page.type("#fold", "{", ENTER)
        page.wait_for(lambda: page.all("#fold + .fault") and page.state().get("fold") != "{")
        assert page.value("#fold") == "{"

    page = Page(driver, server.url + "#view=table")
    refuse()
    page.open_menu(page.row("draw"))
    page.choose_in_menu("Fold it")
    assert page.value("#fold") == page.state()["fold"] == "@^app!draw$" and not page.all(".fault")
    refuse()
    page.back()
    assert page.value("#fold") == "" and not page.all(".fault") and "draw" in page.names()
    refuse()
    page.click("#tree-tab")
    assert page.value("#fold") == ""


def test_a_double_click_is_one_gesture(driver, symfold, tmp_path):
    stacks = {f"main;outer;middle;f{number:02}": 100 - number for number in range(40)}
    (tmp_path / "trace").write_text(folded_text(stacks))
    resize(driver, 900, 800)
    with serve(symfold, tmp_path / "trace") as server:
        page = Page(driver, server.url + "#view=table&function=f00")
        button = page.find_button("Exclude", "#details").rect
        point = button["x"] + 9, button["y"] + 9
        page.press(ESCAPE)
        name = driver.execute_script(
            "return document.elementFromPoint(...arguments).closest('tr').querySelector('.name').textContent", *point)
        page.slow_double_click(*point)
        page.wait_for_state(view="callers", function=name)

        first_caller = page.row("middle", ".callers section").rect
        page.slow_double_click(first_caller["x"] + 50, first_caller["y"] + 9)
        page.wait_for_state(view="callers", function="middle")


def test_filters_do_not_hide_that_a_module_lacks_symbols(driver, symfold, tmp_path):
    data = PerfData()
    data.comm(10, "app", time=1)
    data.mmap(10, 0x10000, 0x1000, "//anon", time=2)
    for number in range(230):
        data.mmap(10, 0x100000 + 0x1000 * number, 0x1000, f"/opt/gone/lib{number}.so", time=3)
    for number in range(230):
        data.sample(10, [0x100010 + 0x1000 * number, 0x10010], period=1000 - number, time=10 + number)
    (tmp_path / "perf.data").write_bytes(data.file())
    (tmp_path / "perf-10.map").write_text("10000 100 main\n")
    with serve(symfold, tmp_path / "perf.data") as server:
        page = Page(driver, server.url)
        for filters in "preset=no-unnamed", "fold=lib", "fold-percent=5":
            page.go(f"view=modules&{filters}")
            assert page.text(".modules article .name") == "lib0.so" and "Every module" not in page.text(".modules")

        page.go("view=modules")
        assert (len(page.all("article")), len(page.rows())) == (3, 200)
        page.click(".modules table + div button")
        page.click("article + .more button")
        assert (len(page.all("article")), len(page.rows())) == (15, 231)
        page.type("#find", "LIB229")
        assert page.names() == ["lib229.so"] and [item.text for item in page.all("h3 .name")] == ["lib229.so"]


def write_allocations(path, size):
    trace = NetTrace()
    trace.method(0, 0x1000, "App.Work", method=1)
    trace.sample(1, [0x1010])
    trace.tick(2, size, "Item", [0x1010])
    path.write_bytes(trace.bytes())


@pytest.mark.parametrize("replace", [shutil.copy2, os.replace])
def test_a_trace_that_is_overwritten_is_not_mixed_in(driver, symfold, tmp_path, replace):
    write_allocations(tmp_path / "trace", 1000)
    write_allocations(tmp_path / "next", 2000)
    shutil.copystat(tmp_path / "trace", tmp_path / "next")
    with serve(symfold, tmp_path / "trace") as server:
        page = Page(driver, server.url)
        total = page.text("#total")
        replace(tmp_path / "next", tmp_path / "trace")
        page.click("#event option[value=alloc]")
        page.wait_for(lambda: "was changed or removed after it was loaded" in page.text("#toast"))
        page.wait_for_state()
        assert page.value("#event") == "" and page.text("#total") == total


def test_every_kind_of_row_has_a_menu_that_works(driver, server):
    def choose(fragment, row, item):
        page.go(f"view=table&{fragment}")
        page.open_menu(page.row(row))
        page.choose_in_menu(item)
        return page

    page = Page(driver, server.url)
    assert choose("by=module", "libz.so", "Its functions").names() == ["inflate", "crc"]
    assert choose("by=module", "libz.so", "Exclude it").text("#total").startswith("60.000 ms")
    assert choose("by=process", "app-10", "Its threads").names() == ["app-10/10", "app-10/11"]
    assert choose("by=thread", "other-20/20", "Its functions").names() == ["late", "main"]

    assert choose("preset=modules", "module libz.so", "Exclude module").text("#total").startswith("60.000 ms")
    choose("group=libz.so!=>ZIP", "ZIP <<libz.so!inflate>>", "Group module")
    assert ["module libz.so", "25.00%"] in [row[:2] for row in page.rows()]
    page.open_menu(page.row("module libz.so"))
    page.choose_in_menu("Fold module")
    assert [row[:2] for row in page.rows()[:2]] == [["late", "37.50%"], ["parse", "37.50%"]]


def test_the_panel_is_marked_while_its_figures_are_old(driver, server):
    page = Page(driver, server.url + "#view=table&function=draw")
    driver.execute_script(
        """const fetchNow = fetch;
           const released = new Promise((resolve) => (window.release = resolve));
           window.fetch = (...request) => released.then(() => fetchNow(...request));""")
    page.row("parse").click()
    mark = "return getComputedStyle(document.getElementById('details'), '::after').visibility"
    page.wait_for(lambda: driver.execute_script(mark) == "visible")
    page.find_button("Exclude", "#details").click()
    driver.execute_script("release()")
    page.settle()
    assert page.text("#details h2") == "parse" and driver.execute_script(mark) == "hidden"
    page.wait_for_state(view="table", function="parse")


def test_the_focus_stays_in_sight(driver, server):
    def shows_focus():
        return driver.execute_script(
            """const holder = document.activeElement;
               const marked = [holder, ...holder.querySelectorAll("table:focus :is(.cursor, th)")].map(
                   (element) => getComputedStyle(element));
               return holder.matches("canvas:focus-visible") || (holder.checkVisibility() && !holder.disabled &&
                   marked.some((style) => style.outlineStyle === "solid" || style.boxShadow !== "none"));""")

    page = Page(driver, server.url + "#view=table&include=absent&start=100")
    for find_button in (
        lambda: page.find("#whole-range"),
        lambda: page.find("#state button"),
        lambda: page.press(DOWN) or page.find_button("Exclude", "#details"),
        lambda: page.find("#clear"),
    ):
        page.navigating(lambda: find_button().send_keys(ENTER))
        page.wait_for(shows_focus)
    for key in "f", ESCAPE, "3", "4", "5", "6":
        page.press(key)
        page.wait_for(shows_focus)
    page.press(END, ENTER)
    page.wait_for(shows_focus)


@pytest.mark.parametrize("size", [(640, 400), (400, 400)])
def test_a_small_window_leaves_room_for_the_view(driver, server, size):
    resize(driver, *size)
    page = Page(driver, server.url + "#function=parse")
    in_sight = "const box = arguments[0].getBoundingClientRect(); return Math.min(box.bottom, innerHeight) - box.top"
    assert driver.execute_script(in_sight, page.find("#view")) >= 110
    page.click("#show-filters")
    driver.execute_script("arguments[0].scrollIntoView()", page.find("#view"))
    assert driver.execute_script(in_sight, page.find("#view")) >= 110


def test_long_lists_can_be_searched_and_lengthened(driver, symfold, tmp_path):
    samples = [(n, 2000 - n, f"caller{n};shared", f"job{n}", 1000 + n, 1000 + n) for n in range(520)]
    (tmp_path / "trace").write_text(script_text(samples))
    with serve(symfold, tmp_path / "trace", "--root", "none") as server:
        page = Page(driver, server.url + "#view=callers")
        page.type("#find", "shar")
        page.click(page.row("shared", ".callers .whole"))
        assert len(page.rows(".callers section:not([hidden])")) == 200 and page.value("#find") == ""
        page.click(page.find_button("Show more", ".callers"))
        assert len(page.rows(".callers section:not([hidden])")) == 520
        page.type("#find", "r519")
        assert page.names(".callers section:not([hidden])") == ["caller519"]

        page.open_picker("#pid")
        assert len(page.rows("#picker")) == 101 and "420 more" in page.text("#picker .more")
        page.click("#picker .more button")
        page.wait_for(lambda: len(page.rows("#picker")) == 501)
        page.find("#picker-search").send_keys("b519", ENTER)
        page.wait_for(lambda: "pid" in page.state())
        page.settle()
        assert page.text("#pid") == "job519 1519" and page.text("#total").endswith("in 1 sample")


def test_the_shares_of_a_chooser_follow_the_other_choices(driver, server):
    page = Page(driver, server.url + "#start=4000&end=7000&pid=20")
    page.open_picker("#pid")
    assert page.rows("#picker")[1:] == [["other", "20", "66.67%"], ["app", "10", "33.33%"]]
    page.go("end=1000&pid=10&include=crc|draw")
    page.open_picker("#tid")
    assert sorted(page.rows("#picker")[1:]) == [["app", "10", "50.00%"], ["app", "11", "50.00%"]]


def test_labels_keep_the_class_and_tooltips_start_with_figures(driver, symfold, tmp_path):
    name = "llvm::PassManager<llvm::Function, llvm::AnalysisManager<llvm::Function>>::run"
    (tmp_path / "trace").write_text(folded_text({name: 80, f"{name};{name}": 7, f"{name};{name};{name}": 10, "x": 3}))
    with serve(symfold, tmp_path / "trace") as server:
        page = Page(driver, server.url)
        drawn = driver.execute_script(
            """const texts = [], canvas = document.querySelector(".flame canvas");
               canvas.getContext("2d").fillText = (text) => texts.push(text);
               canvas.dispatchEvent(new Event("focus"));
               return texts;""")
        assert [text for text in drawn if "run" in text][:2] == [name, "PassManager::run"]
        assert re.fullmatch("Pas.*…::run", drawn[-1])
        canvas = page.find(".flame canvas")
        page.actions().move_to_element_with_offset(canvas, 0, 36 - canvas.size["height"] // 2).perform()
        assert page.text("#tooltip").split()[:4] == ["Inclusive", "97", "samples", "97.00%"]


def test_a_narrow_flame_graph_has_a_legend_and_keeps_some_of_a_class(driver, symfold, tmp_path):
    (tmp_path / "trace").write_text(folded_text({"main;llvm::GVNHoistPass::run": 18, "main;read_[k]": 82}))
    resize(driver, 400, 700)
    with serve(symfold, tmp_path / "trace") as server:
        page = Page(driver, server.url)
        assert page.text(".flame .legend").split() == ["user", "kernel"]
        # With columns of 7 pixels, the frame has room for 8.
        drawn = driver.execute_script(
            """const texts = [], canvas = document.querySelector(".flame canvas");
               const measureText = () => ({ width: 7 });
               Object.assign(canvas.getContext("2d"), { measureText, fillText: (text) => texts.push(text) });
               canvas.dispatchEvent(new Event("focus"));
               return texts;""")
        assert "GVNH…run" in drawn


def test_a_download_has_the_commands_bytes_and_the_traces_name(driver, symfold, tmp_path):
    trace = tmp_path / "net.4.5.2.x64.txt"
    trace.write_text(script_text(SAMPLES))
    subprocess.run(["gzip", trace], check=True)
    with serve(symfold, f"{trace}.gz") as server:
        page = Page(driver, server.url + "#start=250&end=6000&group=libz->zip")
        options = page.command_line().split("flame.svg")[1]
        files = ("Folded", "folded", "folded"), ("SVG", "flame", "svg"), ("pprof", "pprof", "pb.gz")
        for item, command, ending in files:
            written = subprocess.run(["sh", "-c", f'"$0" {command} {options}', BINARY], env=symfold.env,
                                     capture_output=True, check=True).stdout
            assert page.download(item, f"net.4.5.2.x64.{ending}") == written

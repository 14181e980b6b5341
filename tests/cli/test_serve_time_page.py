"""The thread lanes and the flame chart, driven in a browser."""

import pytest
from browser import resize, script_errors
from etl_writer import END, START, Etl
from test_serve_time import one_thread, write
from viewer import Page, serve

DOWN, RIGHT, HOME, END_KEY, ENTER, ESCAPE = "\ue015", "\ue014", "\ue011", "\ue010", "\ue007", "\ue00c"
FUNCTIONS = ["main", "parse", "await_reply", "query", "send_reply", "render"]
CODE = 0x10000000
# Of the chart's canvas, in pixels.
PADDING, HEAD, ROW = 8, 38, 19


def write_slow_request(path):
    """The thread `request` waits from 100 ms to 800 ms, until `database` replies. `quick` is soon done."""
    trace = Etl(cpus=3)
    trace.process(0, 40, "app.exe")
    for index, name in enumerate(FUNCTIONS):
        trace.method(1, 40, CODE + 0x100 * index, 0x100, name)

    def stack(leaf):
        return [CODE + 0x100 * FUNCTIONS.index(name) + 16 for name in (leaf, "main")]

    def runs(cpu, tid, start, end, leaf):
        trace.switch(start * 1000, cpu, 0, tid)
        for ms in range(start, end):
            trace.sample(ms * 1000 + 500, tid, stack(leaf)[0], cpu)
            trace.stack(ms * 1000 + 500, 40, tid, stack(leaf), cpu)
        trace.switch(end * 1000, cpu, tid, 0)

    for tid, name, start, end in (44, "request", 1, 1000), (45, "database", 90, 850), (46, "quick", 1, 50):
        trace.thread(start * 1000 - 1, 40, tid, START, name)
        trace.thread(end * 1000, 40, tid, END, name)
    runs(0, 44, 1, 100, "parse")
    runs(1, 45, 90, 850, "query")
    runs(2, 46, 1, 50, "parse")
    trace.ready(799_990, 1, 44)
    trace.stack(799_990, 40, 45, stack("send_reply"), cpu=1)
    runs(0, 44, 800, 1000, "render")
    trace.stack(800_000, 40, 44, stack("await_reply"))
    trace.write(path)
    return path


def lane_names(page, selector=".lane"):
    script = "return [...document.querySelectorAll(arguments[0])].map((label) => label.textContent)"
    return page.driver.execute_script(script, f"{selector} .name-text")


def track_of(page, name):
    return page.all(".lane canvas")[lane_names(page).index(name)]


def point_at(page, element, part, y=None):
    """Actions that start at that part of the element's width."""
    width, height = element.size["width"], element.size["height"]
    down = 0 if y is None else round(y - height / 2)
    return page.actions().move_to_element_with_offset(element, round((part - 0.5) * width), down)


def point_at_box(page, part, level):
    return point_at(page, page.find(".chart canvas"), part, HEAD + ROW * (level + 0.5))


def tooltip_of_box(page, part, level):
    point_at_box(page, part, level).perform()
    return page.text("#tooltip")


def is_blue(page, canvas, part, y):
    script = """const [canvas, part, y] = arguments;
        return [...canvas.getContext("2d").getImageData(part * canvas.width, y, 1, 1).data];"""
    red, _, blue, opacity = page.driver.execute_script(script, canvas, part, y)
    assert opacity > 200
    return blue > red


def range_of(page):
    return [float(page.value(box) or "nan") for box in ("#start", "#end")]


def test_from_a_slow_thread_to_its_wait_and_who_ended_it(symfold, tmp_path, each_driver):
    with serve(symfold, write_slow_request(tmp_path / "slow.etl")) as server:
        page = Page(each_driver, server.url)
        page.click("#lanes-tab")
        assert page.value("#event") == "wall"
        assert lane_names(page) == ["app.exe", "request", "database", "quick"]
        assert page.text(".lanes .legend").split() == ["running", "waiting"]
        track = track_of(page, "request")
        assert [is_blue(page, track, part, 12) for part in (0.05, 0.15, 0.75, 0.85)] == [False, True, True, False]

        point_at(page, track, 0.5).click().perform()
        page.wait_for_state(view="lanes", event="wall", tid="44")
        assert lane_names(page, ".lane[aria-selected=true]") == ["request"]
        drag = point_at(page, track, 0.05).click_and_hold().move_by_offset(round(0.85 * track.size["width"]), 0)
        page.navigating(drag.release().perform)
        assert range_of(page) == pytest.approx([50, 900], abs=5)
        point_at(page, track_of(page, "request"), 0.5).perform()
        assert "Waiting\n700.0 ms" in page.text("#tooltip")
        assert page.names("#details")[0] == "App.await_reply"

        page.click("#chart-tab")
        assert page.text(".chart-thread") == "request 40/44"
        wait = tooltip_of_box(page, 0.5, 1)
        assert wait.startswith("700 ms") and "100 to 800 ms" in wait and "App.await_reply" in wait
        assert "App.render" in tooltip_of_box(page, 0.95, 1)
        canvas = page.find(".chart canvas")
        assert [is_blue(page, canvas, part, HEAD + 2) for part in (0.03, 0.5, 0.95)] == [False, True, False]

        page.click(page.find_button("Wakers", ".chart"))
        stack = "\n".join(tooltip_of_box(page, 0.5, level) for level in range(5))
        assert "[woken by database]" in stack and "App.send_reply" in stack and "App.query" not in stack

        bookmark = Page(each_driver, each_driver.current_url)
        assert "[woken by database]" in "\n".join(tooltip_of_box(bookmark, 0.5, level) for level in range(5))
        assert not script_errors(each_driver)


def test_five_thousand_lanes_by_keyboard(symfold, tmp_path, driver):
    trace = write(tmp_path, [(f"<i>worker-{n}", 1, n, n / 10, "main") for n in range(1, 5001)])
    with serve(symfold, trace) as server:
        page = Page(driver, server.url)
        page.press("7", END_KEY)
        page.wait_for(lambda: lane_names(page, ".lane.cursor") == ["<i>worker-5000"])
        assert len(page.all(".lane")) < 150 and not page.all(".lane i")
        page.press(" ")
        assert page.state() == {"view": "lanes", "tid": "5000"}
        page.press(ESCAPE, HOME)
        page.wait_for(lambda: page.all(".lane.process.cursor"))
        page.press(" ")
        assert len(page.all(".lane")) == 1
        page.press(" ", "/", "worker-432")
        assert lane_names(page, ".lane.member") == [f"<i>worker-{n}" for n in (432, *range(4320, 4330))]
        page.press(ESCAPE)

        page = Page(driver, f"{server.url}#view=lanes&tid=2500")
        lane, scroller = (page.find(selector).rect for selector in (".lane[aria-selected=true]", ".lanes .scroller"))
        assert scroller["y"] < lane["y"] <= scroller["y"] + scroller["height"] - lane["height"] + 1
        page.press(DOWN, DOWN, ENTER)
        assert page.text(".chart-thread") == "<i>worker-2501 1/2501"
        assert not script_errors(driver)


def test_the_chart_zooms_and_pans_down_to_single_samples(symfold, tmp_path, driver):
    trace = write(tmp_path, one_thread([f"main phase{ms // 2500} step{ms % 100}" for ms in range(10_000)]))
    with serve(symfold, trace) as server:
        page = Page(driver, f"{server.url}#view=chart")
        assert "Several functions" in tooltip_of_box(page, 0.3, 2)
        page.navigating(point_at_box(page, 0.3, 1).double_click().perform)
        assert range_of(page) == pytest.approx([2375, 5125], abs=25)

        page.press(*8 * "+")
        start, end = range_of(page)
        assert end - start == pytest.approx(2750 / 256, rel=0.05)
        sample = tooltip_of_box(page, 0.5, 2)
        ms = int(sample.splitlines()[1].split()[0].replace(",", ""))
        assert sample.startswith("1 ms · 1 sample") and f"step{ms % 100}\n" in sample and start < ms < end

        point_at_box(page, 0.5, 2).click().perform()
        page.press(RIGHT)
        page.wait_for(lambda: page.state().get("function") == f"step{(ms + 1) % 100}")

        width = page.find(".chart canvas").size["width"] - 2 * PADDING
        point_at_box(page, 0.75, 0).click_and_hold().move_by_offset(-width // 2, 0).release().perform()
        page.wait_for(lambda: range_of(page) == pytest.approx([(start + end) / 2, end + (end - start) / 2], abs=0.1))
        page.back()
        assert range_of(page) == [start, end]

        canvas = page.find(".chart canvas").rect
        wheel = {"type": "mouseWheel", "x": canvas["x"] + PADDING, "y": canvas["y"] + 99, "deltaX": 0, "deltaY": -150}
        page.navigating(lambda: driver.execute_cdp_cmd("Input.dispatchMouseEvent", wheel | {"modifiers": 2}))
        assert range_of(page) == pytest.approx([start, (start + end) / 2], abs=0.05)

        page.type("#fold", "phase", ENTER)
        assert "step" in tooltip_of_box(page, 0.5, 1)
        page.click(page.find_button("All", ".chart"))
        assert not {"start", "end"} & set(page.state())
        assert not script_errors(driver)


def test_deep_levels_of_the_chart_load_as_they_scroll_into_view(symfold, tmp_path, driver):
    trace = write(tmp_path, one_thread(10 * [" ".join(f"level{n}" for n in range(400))]))
    with serve(symfold, trace) as server:
        resize(driver, 400, 700)
        page = Page(driver, f"{server.url}#view=chart")
        driver.execute_script("arguments[0].scrollTop = arguments[1]", page.find(".chart .scroller"), 300 * ROW)
        page.wait_for(lambda: "level301\n" in tooltip_of_box(page, 0.4, 1) + tooltip_of_box(page, 0.5, 1))
        assert not script_errors(driver)


def test_both_views_say_when_the_input_has_no_times(symfold, tmp_path, driver):
    (tmp_path / "stacks").write_text("a;b 1\n")
    with serve(symfold, tmp_path / "stacks") as server:
        page = Page(driver, server.url)
        for view in "lanes", "chart":
            page.click(f"#{view}-tab")
            assert page.text(f".{view}").startswith("This input has no times")
        assert not script_errors(driver)


def test_a_lane_is_let_go_with_its_thread_and_with_its_event(symfold, tmp_path, driver):
    """Two traces share the id 1, so only the lane's number tells their threads apart."""
    first = write(tmp_path, [("make", 1, 1, 0, "a"), ("make", 1, 1, 1, "b")], "first.txt")
    second = write(tmp_path, [("cc", 1, 1, 0, "c")], "second.txt")
    with serve(symfold, first, second) as server:
        lane = server.get("lanes")["lanes"][1]["lane"]
        page = Page(driver, f"{server.url}#view=chart&tid=1&lane={lane}")
        assert page.text(".chart-thread b") == "cc"
        page.pick("#tid", "All")
        assert page.text(".chart-thread b") == "make"
        page.go(f"view=chart&event={server.get('profile')['default_event']}&lane={lane}")
        page.click("#event option")
        page.wait_for_state(view="chart")

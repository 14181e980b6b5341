"""Flame graphs: as XML, and zoomed and searched in a browser."""

import colorsys
import re
from collections import namedtuple
from xml.etree import ElementTree

import pytest
from browser import resize, script_errors
from harness import corpus
from stacks import folded_text, inclusive_by_path, random_stacks, script_text

SVG = "{http://www.w3.org/2000/svg}"
STACKS = "main;parse;read 400\nmain;parse;parse 100\nmain;draw;read 250\nmain;[unknown] 250\n"
MARKUP = [
    "<script>document.documentElement.remove()</script>",
    "]]></script><script>document.documentElement.remove()//",
    '"/></metadata><image href="x" onerror="document.documentElement.remove()"/>',
    "operator<< &amp \\ ' \u2028 -->",
]
Frame = namedtuple("Frame", "title x y width fill label")


def frames_of(svg):
    def frame(group):
        rect = group.find(SVG + "rect").attrib
        place = (float(rect[key]) for key in ("x", "y", "width"))
        return Frame(group.findtext(SVG + "title"), *place, rect["fill"], group.findtext(SVG + "text"))

    return list(map(frame, ElementTree.fromstring(svg).find(f"{SVG}g[@class='frames']")))


def by_name(svg):
    return {frame.title.split(": ", 1)[1]: frame for frame in frames_of(svg)}


def hue(frame):
    return 360 * colorsys.rgb_to_hls(*(byte / 255 for byte in bytes.fromhex(frame.fill[1:])))[0]


def test_frames_have_their_weights_places_and_tooltips(symfold):
    frames = frames_of(symfold.text("flame", "--width=1020", stdin=STACKS))
    bottom = frames[0].y
    assert [(frame.title, frame.x - 10, frame.width, (bottom - frame.y) / 17) for frame in frames] == [
        ("1,000 samples, 100.00%: all", 0, 1000, 0),
        ("1,000 samples, 100.00%: main", 0, 1000, 1),
        ("250 samples, 25.00%: [unknown]", 0, 250, 2),
        ("250 samples, 25.00%: draw", 250, 250, 2),
        ("250 samples, 25.00%: read", 250, 250, 3),
        ("500 samples, 50.00%: parse", 500, 500, 2),
        ("100 samples, 10.00%: parse", 500, 100, 3),
        ("400 samples, 40.00%: read", 600, 400, 3),
    ]


def test_the_file_needs_nothing_else(symfold):
    root = ElementTree.fromstring(symfold.text("flame", stdin=STACKS))
    assert not [key for element in root.iter() for key in element.attrib if re.search("href|src|^on", key)]
    assert not re.search(r"url\(|@import", root.findtext(SVG + "style"))


@pytest.mark.parametrize("least, percent", [("0", 0), ("20", 2), ("0.5%", 0.5)])
def test_leaving_out_narrow_frames_changes_no_other(symfold, least, percent):
    stacks = random_stacks(1)
    whole = frames_of(symfold.text("flame", "--width=1020", "--icicle", "--min-width=0", stdin=folded_text(stacks)))
    some = frames_of(symfold.text("flame", "--width=1020", "--icicle", "--min-width", least, stdin=folded_text(stacks)))
    wide = [weight for weight in inclusive_by_path(stacks).values() if 100 * weight >= percent * stacks.total()]
    assert len(some) == 1 + len(wide) and set(some) <= set(whole)


def test_options(symfold):
    svg = symfold.text("flame", "--title=A <b>", "--subtitle=c & d", "--count-name=bytes", "--icicle", stdin=STACKS)
    assert [text.text for text in ElementTree.fromstring(svg).findall(SVG + "text")] == ["A <b>", "c & d"]
    frames = by_name(svg)
    assert frames["draw"].title == "250 bytes, 25.00%: draw" and frames["all"].y < frames["draw"].y
    leaves = frames_of(symfold.text("flame", "--invert", stdin=STACKS))
    assert {frame.title for frame in leaves if frame.y == leaves[1].y} == {
        "250 samples, 25.00%: [unknown]",
        "100 samples, 10.00%: parse",
        "650 samples, 65.00%: read",
    }
    for option in "--width=99", "--palette=plaid", "--min-width=x", "--min-width=101%":
        symfold.run("flame", option, stdin=STACKS, status=2)


def test_a_long_label_is_cut_between_characters_and_its_tooltip_is_whole(symfold):
    frame = by_name(symfold.text("flame", "--width=100", stdin="é" * 50 + " 1\n"))["é" * 50]
    assert frame.label == "é" * 9 + "…"


def test_colours_tell_kinds_of_code_apart_and_are_stable(symfold):
    frames = by_name(symfold.text("flame", stdin="f;f_[i];f_[j];f_[k] 1\n"))
    hues = [hue(frames[name]) for name in ("f", "f_[j]", "f_[i]", "f_[k]")]
    assert all(later - earlier > 30 for earlier, later in zip(hues, hues[1:]))
    traced = by_name(symfold.text("flame", stdin=script_text([(0, 2_500_000, "g;f;[kernel.kallsyms]!sys_read")])))
    assert traced["f"].fill == frames["f"].fill and 220 < hue(traced["sys_read"]) < 270
    assert traced["f"].title == "2.500 ms, 100.00%: f"


def test_names_are_spelt_as_in_folded_text(symfold):
    svg = symfold.text("flame", stdin="app 1 1.0: 1 cycles:\n\t1000 drop<[u8; 4]> (/app)\n\n")
    assert "drop<[u8: 4]>" in by_name(svg) and "u8;" not in svg


def test_palettes(symfold):
    def frames(palette):
        return by_name(symfold.text("flame", "--palette", palette, stdin="m!f;m!g;n!f 1\n"))

    names = re.search("there are (.*)", symfold.run("flame", "--palette=?", status=2).stderr)[1].split(", ")
    assert len({frames(name)["m!f"].fill for name in names}) == len(names) > 5
    assert all(re.search(rf"\b{name}\b", symfold.text("flame", "--help")) for name in names)
    modules = frames("module")
    assert abs(hue(modules["m!f"]) - hue(modules["m!g"])) < 2 < abs(hue(modules["m!f"]) - hue(modules["n!f"]))


def legend_of(svg):
    entries = ElementTree.fromstring(svg).find(f"{SVG}g[@class='legend']")
    return {entry.findtext(SVG + "text"): entry.find(SVG + "rect") for entry in entries}


def test_a_palette_with_a_meaning_has_a_legend(symfold):
    assert list(legend_of(symfold.text("flame", stdin="f;f_[k] 1\n"))) == ["user", "kernel"]
    assert not legend_of(symfold.text("flame", "--palette=hot", stdin="f;f_[k] 1\n"))
    stacks = "".join(f"lib{number}!f {100 - number}\n" for number in range(12))
    svg = symfold.text("flame", "--palette=module", "--width=300", stdin=stacks)
    legend, frames = legend_of(svg), by_name(svg)
    assert list(legend) == [f"lib{number}" for number in range(8)] + ["4 more"]
    for module, swatch in list(legend.items())[:8]:
        frame = frames[f"{module}!f"]
        assert abs(hue(frame) - hue(frame._replace(fill=swatch.get("fill")))) < 2
        assert float(swatch.get("x")) < 250 and float(swatch.get("y")) + 11 < frame.y
    hues = sorted(hue(frames[f"lib{number}!f"]) for number in range(8))
    assert all(later - earlier > 25 for earlier, later in zip(hues, hues[1:]))


def test_wall_time_shows_which_part_of_a_frame_waited(symfold):
    trace = corpus("nettrace/net10-linux-x64-mix.nettrace.zst")
    svg = symfold.text("flame", "--event=wall", trace)
    assert list(legend_of(svg)) == ["running", "waiting"]
    states = {row["name"]: row for row in symfold.json("top", "--event=wall", "--by=label:state", trace)["rows"]}
    share = states["waiting"]["inclusive_percent"]
    title, whole, band, _ = ElementTree.fromstring(svg).find(f"{SVG}g[@class='frames']/{SVG}g")
    assert float(re.search(r"\(([\d.]+)% waiting\): all$", title.text)[1]) == pytest.approx(share, abs=0.06)
    assert 100 * float(band.get("height")) / float(whole.get("height")) == pytest.approx(share, abs=0.1)
    waits = [frame for frame in frames_of(svg) if "(100.0% waiting)" in frame.title and frame.width > 10]
    assert waits and all(190 < hue(frame) < 230 for frame in waits)


LABELLED = {
    "llvm::InstCombinePass::run 155": "InstCombinePass::run",
    "llvm::PassManager<llvm::Function, llvm::AnalysisManager<llvm::Function> >::run 200": "llvm::PassManager<…>::run",
    "llvm::ModuleToFunctionPassAdaptor::run 100": "Module…::run",
    "<rustc_parse::parser::Parser as core::ops::Drop>::drop 110": "Parser::drop",
    "java.util.concurrent.ThreadPoolExecutor.runWorker 215": "ThreadPoolExecutor.runWorker",
    "shop::détail::best_customer 80": "best_cust…",
    "shop::détail::sum 50": "sum",
    "shop::détail::min 20": None,
    "llvm::GVNHoistPass::run 70": "GVNH…run",
}


def test_a_label_keeps_its_class_while_it_fits_and_can_be_given_back(symfold):
    stacks = "\n".join(LABELLED) + "\n"
    frames = by_name(symfold.text("flame", "--width=1020", stdin=stacks))
    for line, label in LABELLED.items():
        name, weight = line.rsplit(" ", 1)
        assert frames[name].label == label
        if label and len(label) > 1:
            assert symfold.json("top", "--function", label, stdin=stacks)["rows"][0]["name"] == name
            assert symfold.json("top", "--include", label, stdin=stacks)["total"] == int(weight)


def test_a_wide_character_takes_two_columns(symfold):
    assert frames_of(symfold.text("flame", "--width=100", stdin="計" * 9 + " 1\n"))[1].label == "計計計計…"


def test_no_samples_give_a_graph_that_says_so(symfold):
    svg = symfold.text("flame", "--exclude=main", stdin=STACKS)
    assert not frames_of(svg) and "No samples" in svg


@pytest.fixture
def before(tmp_path):
    (tmp_path / "before").write_text("main;gone 40\nmain;less 40\nmain;more 20\n")
    return tmp_path / "before"


AFTER = "main;less 40\nmain;more 120\nmain;new 40\n"


def test_a_differential_graph_shows_what_vanished(symfold, before):
    frames = by_name(symfold.text("diff", before, "-", "--format=svg", "--width=1020", stdin=AFTER))
    assert frames["gone"].title == "40 samples, 40.00% → 0 samples, 0.00%; vanished, -40.00 points: gone"
    assert frames["new"].title == "0 samples, 0.00% → 40 samples, 20.00%; new, +20.00 points: new"
    names = "gone", "less", "more", "new"
    places = [(frames[name].x - 10, frames[name].width) for name in names]
    assert places == [(0, 200), (200, 300), (500, 400), (900, 100)]
    assert [180 < hue(frames[name]) < 270 for name in names] == [True, True, False, False]
    assert len({frames[name].fill for name in (*names, "main")}) == 5


class Page:
    def __init__(self, driver):
        self.driver = driver

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def frames(self, selector=""):
        """What is shown, as (name, left, width, label)."""
        rows = self.driver.execute_script(
            """return Array.from(document.querySelectorAll(arguments[0]), (frame) => {
                 const rect = frame.querySelector("rect");
                 const box = frame.classList.contains("hidden") ? {x: 0, width: 0} : rect.getBBox();
                 return [frame.firstChild.textContent, box.x, box.width, frame.querySelector("text")?.textContent];
               })""",
            ".frames > g" + selector,
        )
        return [(title.split(": ", 1)[1], round(x) - 10, round(wide), text) for title, x, wide, text in rows if wide]

    def click(self, index):
        self.driver.find_elements("css selector", ".frames rect")[index].click()

    def in_sight(self, selector):
        return self.driver.execute_script(
            """const box = document.querySelector(arguments[0]).getBoundingClientRect();
               return box.width > 0 && box.left >= -1 && box.right <= innerWidth + 1 &&
                      box.top >= -1 && box.bottom <= innerHeight + 1""",
            selector,
        )

    def settle(self):
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def keys(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(*keys).perform()

    def search(self, text):
        self.keys("/", text)
        return self.one(".matched").text


@pytest.fixture
def show(symfold, each_driver, tmp_path):
    driver = each_driver

    def open_graph(*arguments, stdin, query="", width=1020):
        symfold.run(*arguments, *([f"--width={width}"] if width else []), "-o", tmp_path / "graph.svg", stdin=stdin)
        driver.get((tmp_path / "graph.svg").as_uri() + query)
        return Page(driver)

    yield open_graph
    assert not script_errors(driver)


ESCAPE = "\ue00c"


def test_clicking_zooms_and_resetting_restores_the_picture(show):
    page = show("flame", stdin=STACKS)
    drawn = page.frames()
    page.click(5)
    assert page.frames() == [
        ("all", 0, 1000, "all"),
        ("main", 0, 1000, "main"),
        ("parse", 0, 1000, "parse"),
        ("parse", 0, 200, "parse"),
        ("read", 200, 800, "read"),
    ]
    assert page.one(".details").text == "500 samples, 50.00%: parse"
    page.one(".reset").click()
    assert page.frames() == drawn and not page.one(".reset").is_displayed()
    page.click(4)
    assert [frame[:3] for frame in page.frames()] == [(name, 0, 1000) for name in ("all", "main", "draw", "read")]
    page.keys(ESCAPE)
    assert page.frames() == drawn


def test_the_script_labels_frames_as_the_still_picture_does(show):
    page = show("flame", stdin="\n".join(LABELLED) + "\n")
    drawn = page.frames()
    page.click(1)
    assert page.frames()[-1][3] == drawn[1][0] != drawn[1][3]
    page.keys(ESCAPE)
    assert page.frames() == drawn
    assert page.search("Parser::drop") == "Matched: 11.00%"


def test_a_double_click_zooms_to_the_frame(show):
    from selenium.webdriver import ActionChains

    page = show("flame", stdin=STACKS)
    for _ in "from the whole graph", "from the frame itself":
        ActionChains(page.driver).double_click(page.driver.find_elements("css selector", ".frames rect")[3]).perform()
        assert [frame[0] for frame in page.frames()] == ["all", "main", "draw", "read"]


def test_the_graph_fits_its_window(show, before):
    wide = "計算" * 40 + ";" + "🙂" * 40 + ";" + "W" * 400
    title = "A long title " * 8
    page = show("diff", before, "-", "--format=svg", "--title", title, stdin=f"{AFTER}{wide} 50\n", width=0)
    page.search("more")
    for width in 500, 960, 1600:
        resize(page.driver, width, 700)
        page.settle()
        assert page.frames()[0][1:3] == (0, width - 20)
        assert all(map(page.in_sight, ["input", ".reset", ".matched", ".keys", ".heading", ".details"]))
        assert page.driver.execute_script(
            """const box = (selector, parent = document) => parent.querySelector(selector).getBoundingClientRect();
               return box(".toolbar").bottom <= box(".frames").top &&
                      Array.from(document.querySelectorAll(".frames text")).every(
                        (text) => text.getBoundingClientRect().right <= box("rect", text.parentNode).right)"""
        )


def test_a_fixed_width_stays_and_keeps_the_controls_in_sight(show):
    page = show("flame", stdin=STACKS, width=3020)
    assert page.frames()[0][2] == 3000 and page.in_sight("input")
    page.driver.execute_script("scrollTo(1000, 0)")
    page.settle()
    assert page.in_sight("input") and page.in_sight(".details")


def test_neighbours_of_one_colour_have_a_border_unless_it_would_hide_them(show):
    page = show("flame", stdin="a;f 500\nb;f 499\nc;f 1\n")
    rects = page.driver.find_elements("css selector", ".frames rect")

    def strokes():
        return [rect.value_of_css_property("stroke") for rect in rects]

    assert [stroke == "none" for stroke in strokes()] == [False] * 5 + [True] * 2
    page.driver.execute_script("arguments[0].dispatchEvent(new Event('click', {bubbles: true}))", rects[5])
    assert "none" not in strokes()[5:]


def test_as_an_image_it_has_a_size_and_keeps_its_shape(symfold, each_driver, tmp_path):
    symfold.run("flame", "-o", tmp_path / "graph.svg", stdin=STACKS)
    (tmp_path / "page.html").write_text('<img src="graph.svg"><img src="graph.svg" style="width: 600px">')
    each_driver.get((tmp_path / "page.html").as_uri())
    sizes = each_driver.execute_script("return Array.from(document.images, (image) => [image.width, image.height])")
    assert sizes == [[1200, 176], [600, 88]]


def test_search_shows_the_matched_share(show):
    page = show("flame", stdin=STACKS, query="?s=READ")
    assert page.one(".matched").text == "Matched: 65.00%"
    assert [frame[0] for frame in page.frames(".match")] == ["read", "read"]
    assert page.one(".match rect").value_of_css_property("fill") == "rgb(242, 107, 242)"
    assert page.search("parse") == "Matched: 50.00%"  # recursion counts once
    for text, share in ("^(parse|read)$", "75.00"), ("[unknown]", "25.00"), ("(", "0.00"), ("all", "0.00"):
        page.keys(ESCAPE)
        assert not page.frames(".match")
        page.keys(text)
        assert page.one(".matched").text == f"Matched: {share}%"


def test_search_counts_frames_that_are_too_narrow_to_draw(show):
    stacks = {f"main;caller{i};{'lock' if i < 30 else 'log'}": 1 for i in range(40)} | {"main;lock": 60}
    page = show("flame", "--min-width=5%", stdin=folded_text(stacks), query="?s=lock")
    assert len(page.frames()) == 3 and page.one(".matched").text == "Matched: 90.00%"
    page.keys(ESCAPE)
    assert page.search("lo") == "Matched: 90.00% to 100.00%"


def test_markup_in_names_stays_text(show):
    page = show("flame", "--title", MARKUP[0], "--count-name", MARKUP[1], stdin=";".join(MARKUP) + " 1\n")
    page.click(2)
    assert [frame[3] for frame in page.frames()] == ["all", *MARKUP]
    assert page.search("</script>") == "Matched: 100.00%" and len(page.frames(".match")) == 2
    assert page.driver.execute_script("return document.querySelectorAll('script, image').length") == 1


def test_a_differential_graph_zooms_and_searches(show, before):
    page = show("diff", before, "-", "--format=svg", stdin=AFTER)
    # `less` kept its weight, so only its share moved.
    assert page.search("gone|less") == "Matched: 80.00% → 20.00%, 1 significant"
    page.click(2)
    assert page.frames()[-1] == ("gone", 0, 1000, "gone")


def test_a_tall_graph_opens_at_its_root_with_the_controls_in_sight(show):
    page = show("flame", stdin=";".join(f"f{depth}" for depth in range(200)) + " 1\n")
    assert page.in_sight(".frames rect") and page.in_sight("input") and page.in_sight(".details")

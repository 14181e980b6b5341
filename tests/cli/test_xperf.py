"""The text of `xperf -a dumper`. Every dump here is constructed."""

import gzip

import pytest
from etl_writer import PROCESS, START, Dump

KERNEL = 0xFFFFF80000000000


def machine(**options):
    dump = Dump(**options)
    dump.process(0, 100, "my app, v2 (x64).exe", command='app.exe "a, b" --list=1,2')
    dump.thread(0, 100, 101)
    dump.thread(0, 100, 102)
    return dump


def stacks(symfold, dump, *options):
    return symfold.folded("-", "--root", "none", "--modules", "--strict", *options, stdin=dump.text())


def test_names_keep_their_commas(symfold):
    dump = machine()
    leaf = "app.exe!std::map<int,std::pair<a, b> >::operator!="
    dump.sample(10, 101, leaf, start="app.exe!std::thread::_Invoke<std::tuple<f,g>,0,1>", count=3)
    dump.sample(20, 101, "app.exe!inner")
    dump.stack(20, 101, ["app.exe!run<1,2>", "lib.dll!0x00007ff800001234", '"Unknown"!0x0000000000001000'])
    assert stacks(symfold, dump) == {
        "app!std::map<int,std::pair<a, b> >::operator!=": 3_000_000,
        "?!?;lib!?;app!run<1,2>": 1_000_000,
    }
    process = symfold.json("info", "-", stdin=dump.text())["processes"][0]
    assert (process["pid"], process["name"]) == (100, "my app, v2 (x64).exe")
    assert process["command_line"] == 'app.exe "a, b" --list=1,2'


def test_columns_are_found_by_name(symfold):
    dump = machine(columns={"SampledProfile": f"CPU, Novelty, ThreadID, {PROCESS}, Image!Function, Count"})
    dump.lines.insert(dump.lines.index("EndHeader"), "SampledProfile, TimeStamp, Ignored")
    dump.row("ProfileFreq-DCStart", 1, dump.label(0), 0, 0, 1250, 10000)
    dump.row("SampledProfile", 10, 3, "x", 102, "late.exe (7)", "late.exe!f<a,b>", 2)
    assert symfold.folded("-", "--root", "tid", stdin=dump.text()) == {"late.exe-7/102;f<a,b>": 250_000}


def test_a_row_names_a_thread(symfold):
    dump = machine(columns={"ThreadName": f"{PROCESS}, ThreadID, ThreadName"})
    dump.row("ThreadName", 5, dump.label(100), 101, '"reader, first"')
    dump.sample(10, 101, "a.dll!f")
    assert symfold.json("samples", "-", stdin=dump.text())["samples"][0]["thread"] == "reader, first"


def test_stacks_find_their_rows(symfold):
    dump = machine()
    dump.sample(10, 101, "a.dll!ip", cpu=0)
    dump.sample(10, 102, "a.dll!ip", cpu=1)
    dump.sample(10, 0, "ntoskrnl.exe!KiIdleLoop", cpu=2)
    dump.row("DPC", 10, 1, 0, "0x1", "x.sys!dpc")
    dump.stack(10, 101, ["ntoskrnl.exe!KiPageFault"], KERNEL)
    dump.stack(10, 102, ["a.dll!second", "a.dll!main"])
    dump.stack(10, 101, ["a.dll!first", "a.dll!main"])
    dump.stack(11, 101, ["a.dll!ownerless"])
    assert stacks(symfold, dump, "--annotate", "--weight", "samples") == {
        "a!main;a!first;ntoskrnl!KiPageFault_[k]": 1,
        "a!main;a!second": 1,
    }


def test_rows_are_put_in_time_order(symfold):
    dump = machine()
    for time in 500, 300, 400:
        dump.sample(time, 101, "a.dll!f")
    dump.image(350, 100, 0x400000, 0x2000, r"C:\a, b\a.dll", START)
    rows = symfold.json("events", "-", "--start", "0.1", stdin=dump.text())["events"]
    assert [row["time_ms"] for row in rows] == [0.3, 0.35, 0.4, 0.5]
    assert rows[1]["fields"]["FileName"] == r"C:\a, b\a.dll"
    assert "8,192" in symfold.text("events", "-", "--type", "images", stdin=dump.text())


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\r\n", "\n").encode(),
    lambda text: text.encode("utf-16"),
    lambda text: text.encode("utf-8-sig"),
    lambda text: gzip.compress(text.encode()),
    lambda text: text.rstrip().encode(),
])
def test_however_it_was_saved(symfold, save):
    dump = machine(lost=3)
    dump.sample(10, 101, "a.dll!f")
    info = symfold.json("info", "-", stdin=save(dump.text()))
    assert (info["format"], info["events_total"], info["events_lost"]) == ("xperf", 4, 3)
    assert info["start_utc"] == "2022-06-18T04:26:40.000Z" and not info["damaged"]


def test_bad_rows_are_counted_and_skipped(symfold):
    dump = machine()
    dump.row("CSwitch", 5, "short")
    dump.row("Undeclared", 6, 1)
    dump.row("SampledProfile", "soon", 1)
    dump.sample(10, 101, "a.dll!f")
    done = symfold.run("folded", "-", "--root", "none", "--strict", stdin=dump.text(), status=3)
    assert done.stdout == b"f 1000000\n" and "skipped 3 unreadable lines" in done.stderr


def test_a_name_that_a_cut_wrapper_shortens_is_not_shown(symfold):
    dump = machine()
    dump.sample(10, 101, "a.dll!read")
    dump.stack(10, 101, ["a.dll!read", "a.dll!load_all"])
    stored = gzip.compress(dump.text().encode(), compresslevel=0)
    cut = stored[:stored.rindex(b"_all")]
    assert symfold.folded("-", "--root", "none", stdin=cut) == {"read": 1_000_000}


def test_a_missing_or_cut_header_is_an_error(symfold):
    assert "EndHeader" in symfold.run("top", "-", stdin=machine().text()[:300], status=1).stderr
    assert "BeginHeader" in symfold.run("top", "-", "--input-format", "xperf", stdin="Stack, 1\n", status=1).stderr

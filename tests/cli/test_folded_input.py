import codecs
import gzip

import pytest
from stacks import script_text

TEXT = "app;main;größe 𝄞 3\napp;main;work 7\n"


def read(symfold, text, *options):
    return symfold.text("folded", "-", *options, stdin=text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_every_marked_encoding_gives_the_same_stacks(symfold, encoding):
    marked = ("\ufeff" + TEXT.replace("\n", "\r\n")).encode(encoding)
    assert read(symfold, marked) == read(symfold, gzip.compress(marked)) == TEXT
    assert read(symfold, marked * 2) == read(symfold, TEXT * 2)


@pytest.mark.parametrize("options", [[], ["--input-format", "folded"]])
@pytest.mark.parametrize(
    "text, cause",
    [
        (TEXT.encode("utf-16-le"), "byte order mark"),
        (TEXT.encode("utf-16-be"), "byte order mark"),
        (TEXT.replace("\n", "\r").encode(), "end in CR alone"),
        ("a;b 1\n\ud800 2\n".encode("utf-16", "surrogatepass"), "UTF-16 data is damaged"),
    ],
    ids=range(4),
)
def test_text_is_not_guessed_at(symfold, text, cause, options):
    assert cause in symfold.run("folded", *options, stdin=text, status=1).stderr


def test_utf16_that_ends_within_a_character_never_gives_half_a_weight(symfold):
    done = symfold.run("folded", stdin="a;b 1\na;c 25".encode("utf-16")[:-1])
    assert done.stdout == b"a;b 1\n" and "cut short" in done.stderr


@pytest.mark.parametrize("padding", range(4))
def test_utf16_pairs_survive_the_edge_of_the_window(symfold, padding):
    text = "x" * padding + "y;" + "𝄞" * 200_000 + " 1\n"
    assert read(symfold, text.encode("utf-16")) == text


def test_joined_files_keep_no_byte_order_mark(symfold):
    assert read(symfold, (codecs.BOM_UTF8 + b"a;b 1\n") * 2) == "a;b 2\n"


@pytest.mark.parametrize(
    "text, stacks",
    [
        ("a;b 0.25\na;b .5\na;b 1.\n", "a;b 1.75\n"),
        ("a;b 1e+06\na;c 2.5E-1\n", "a;b 1000000\na;c 0.25\n"),
        ("a;b 0.0004\na;c 0.0005\na 1\n", "a 1\na;c 0.001\n"),
        ("a;b\t\t 5  \n", "a;b 5\n"),
        ("a;b 3 4\na;c 1\n", "a;b 3 4\na;c 1\n"),
        ("a;  5\na;b 1\n", "a;  5\na;b 1\n"),
        ("f(int) const;_Z1gv 2", "f(int) const;_Z1gv 2\n"),
        ("# total 9\n\n  # 3\na;b 1\n", "a;b 1\n"),
        ("#total 9 of 12\n#interval: 100\n#1;a 2\n#2 3\n", "#1;a 2\n#2 3\n"),
        ("a;bc 1\na;b 2\na;b;c 4\na 8\na;bc;d 16\n", "a 8\na;b 2\na;b;c 4\na;bc 1\na;bc;d 16\n"),
        ("a;b 18446744073709551614\n", "a;b 18446744073709551614\n"),
    ],
)
def test_weights_and_names(symfold, text, stacks):
    assert read(symfold, text).replace("a;b 0\n", "") == stacks


@pytest.mark.parametrize("bad", ["no weight", "a;b -3", "a;b 1,5", "a;b 0x10", "a;b 1e99", "a;b .", "a;b nan"])
def test_unreadable_lines_are_counted_and_the_first_is_shown(symfold, bad):
    text = f"a;b 1\n{bad}\na;c 2\nanother\n"
    done = symfold.run("folded", stdin=text)
    assert done.stdout == b"a;b 1\na;c 2\n"
    assert f"skipped 2 unreadable lines; the first is line 2: {bad}" in done.stderr
    symfold.run("folded", "--strict", stdin=text, status=3)


def test_a_file_with_no_readable_line_is_an_error(symfold):
    assert "line 1 is: hello" in symfold.run("top", "--input-format", "folded", stdin="hello\n", status=1).stderr
    assert "no stacks" in symfold.run("top", "--input-format", "folded", stdin="# 1\n", status=1).stderr


def test_a_cut_wrapper_never_gives_half_a_weight(symfold):
    packed = gzip.compress(b"a;b 1\na;c 123456\n", compresslevel=0)
    done = symfold.run("folded", stdin=packed[: packed.index(b"456")])
    assert done.stdout == b"a;b 1\n" and "warning" in done.stderr


@pytest.mark.parametrize("name", ["T::operator!=", "Order#save!", "save! - order.rb:12", "call<fn() -> !>", "f<!ok>"])
def test_modules_are_told_from_names(symfold, name):
    top = symfold.json("top", "--by", "module", stdin=f"app!main;libc!read 3\napp!main;{name} 1\n")
    assert {row["name"]: row["exclusive"] for row in top["rows"]} == {"libc": 3, "app": 0, "[unknown]": 1}


def test_there_are_no_times_to_choose_from(symfold):
    assert "no processes, threads or times" in symfold.run("top", "--start", 1, stdin=TEXT, status=2).stderr


def test_a_trace_with_times_is_not_blamed_for_one_without(symfold, tmp_path):
    timed, summed = tmp_path / "timed", tmp_path / "summed"
    timed.write_text(script_text([(0, 1000, "main;work")]))
    symfold.run("pprof", timed, "-o", summed)
    assert "one of the traces: summed stacks" in symfold.run("samples", timed, summed, status=1).stderr

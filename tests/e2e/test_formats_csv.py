"""Reading CSV, as programs, people and spreadsheets save it."""

import gzip
import random

import numpy as np
import pytest
from background import running
from formats import assert_same, copy, load, noise, save

TABLE = np.array([[1234.5, -2], [0.25, 3e-5]])
SPELLINGS = {
    "plain": "1234.5,-2\n0.25,3e-5\n",
    "header, no last newline": "a,b\n1234.5,-2\n.25,+3E-05",
    "Excel": "\ufeffa,b\r\n1234.5,-2\r\n0.25,3.00E-05\r\n,\r\n\x1a",
    "old Mac": "a,b\r1234.5,-2\r0.25,3e-5\r",
    "quoted": '"a, in ""V""","b\nin A"\n"1,234.5","-2"\n"0.25"," 3e-5 "\n',
    "German": "sep=;\nZeit;Wert\n1.234,5;-2\n0,25;3,00E-05\n",
    "French": "a;b\n1\u202f234,5;\u22122\n0,25;0,00003\n",
    "Swiss": "a;b\n1'234.5;-2\n0.25;0.00003\n",
    "quoted decimal commas": 'a,b\n"1234,5",-2\n"0,25","3e-5"\n',
    "tabs": "a b\tc\n1234,5\t-2\n0,25\t3e-5\n",
    "tabs and thousands": "a (V)\tb (A)\n1 234,5\t-2\n0,25\t3e-5\n",
    "bars": "a|b\n1234.5|-2\n0.25|3e-5\n",
    "aligned": "  time (s)   level\n 1234.5     -2 \n    0.25 \t3e-5\n",
    "padded": "a , b\n1234.5 ,\t-2\n0.25\u00a0, 3e-5\n",
    "savetxt": "# a b\n1.2345e+03 -2.0e+00\n# a remark\n2.5e-01 3e-05\n",
    "quotes in comments": 'a,b\n# the 3 " probe\n1234.5,-2\n# the 2 " probe\n0.25,3e-5\n# "\n',
    "a column called #": '#,a,"b\nin A"\n1,1234.5,-2\n2,0.25,3e-5\n',
    "title": "Run 7 of 2024,,\n,,\na,b,\n1234.5,-2,\n\n,,\n0.25,3e-5,\n",
    "title alone": "Run 7\n1234.5,-2\n0.25,3e-5\n",
    "oscilloscope": "Model,X1\nLength,2\n\nTIME,CH1\ns,V\n1234.5,-2\n0.25,3e-5\n",
    "empty first column": ",,\n,a,b\n,1234.5,-2\n,0.25,3e-5\n",
    "pandas": ",a,b\n0,1234.5,-2\n1,0.25,3e-5\n",
    "pandas without names": ",0,1\n0,1234.5,-2\n1,0.25,3e-5\n",
}
LOG = (
    "Logger 3\nwhen;note;Level;n\n;;V;\n"
    '2024-01-02 10:00;"a;\nb";1,5;7\n2024-01-02 10:01;5" disk;2,5;8\n'
)


def read(host, text, *settings, **options):
    (host.folder / "x.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    if "status" in options:
        return copy(host, "x.csv", "y.npy", *settings, **options).stderr
    return load(host, "x.csv", *settings, **options)


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_table(host, name):
    assert_same(read(host, SPELLINGS[name]), TABLE)
    assert_same(load(host, "-", "read.format=csv", input=SPELLINGS[name].encode()), TABLE)


@pytest.mark.parametrize("shape", [(300,), (300, 3), (2, 40000)])
@pytest.mark.parametrize("dtype", ["f8", "c8", "i4"])
def test_what_we_write_reads_back(host, shape, dtype):
    values = noise(shape, dtype)
    save(host, values, "x.csv")
    expected = values if dtype == "c8" else np.float64(values)
    assert_same(load(host, "x.csv", flags=["--batch", "7"]), expected)


def test_columns_are_chosen_by_name_or_number(host):
    assert_same(read(host, LOG, "read.columns=level"), np.array([1.5, 2.5]))
    assert_same(read(host, LOG, "read.columns=n, Level"), np.array([[7, 1.5], [8, 2.5]]))
    assert_same(read(host, LOG, "read.columns=2"), np.array([1.5, 2.5]))
    assert_same(read(host, "frame,v\n5,6\n", "read.columns=frame"), np.array([5.0]))


def test_header_and_decimal_settle_what_is_unclear(host):
    assert_same(read(host, "2020,2021\n1,2\n", "read.header=1"), np.array([[1.0, 2]]))
    assert_same(read(host, "Lab, room, 3\n1,2\n", "read.header=1"), np.array([[1.0, 2]]))
    assert_same(read(host, "v\n1,5\n2\n", "read.decimal=comma"), np.array([1.5, 2]))
    assert_same(read(host, "1.234;5\n", "read.decimal=comma"), np.array([[1234.0, 5]]))
    assert_same(read(host, "1.234;5\n", "read.decimal=point"), np.array([[1.234, 5]]))
    assert_same(read(host, "1.234;5\n0,5;6\n"), np.array([[1234, 5], [0.5, 6]]))
    assert_same(read(host, "1.234,5\n"), np.array([[1.234, 5]]))


def test_a_missing_value_is_nan_with_one_warning(host):
    warnings = read(host, "a,b\n1,\nNA,inf\n#N/A,-nan\n", status=0)
    assert warnings.count("read as NaN") == 1
    expected = np.array([[1, np.nan], [np.nan, np.inf], [np.nan, np.nan]])
    assert_same(np.load(host.folder / "y.npy"), expected)
    assert_same(read(host, 'Title\n""\na\n""\n1\n""\n'), np.array([np.nan, 1, np.nan]))


def test_a_row_that_may_be_data_is_not_left_out_silently(host):
    assert "x.csv:2: 'about 1' is taken as the header" in read(host, "a\nabout 1\n2\n", status=0)
    assert "x.csv:3: the row of totals" in read(
        host, "k,v\nx,2\nTotal,2\n", "read.columns=v", status=0
    )
    assert_same(np.load(host.folder / "y.npy"), np.array([2.0]))


def test_no_rows_give_no_frames(host):
    assert read(host, "").shape == (0,)
    assert read(host, "frame,value0,value1\n").shape == (0, 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LOG, "x.csv:4: '2024-01-02 10:00' is not a number; set 'columns'"),
        ("a,b\n1,oops\n2,3\n", "x.csv:2: 'oops' is not a number"),
        ("a\n1.2.3\n2\n", "x.csv:2: '1.2.3' is not a number"),
        ("a,b\r\n1,2\r\nMean,3\r\n", "x.csv:3: column 0 holds 'Mean'"),
        ("a\n#DIV/0!\n2\n", "x.csv:2: '#DIV/0!' is not a number"),
        ("1,2\n#DIV/0!,3\n", "holds '#DIV/0!'"),
        ("1,2\n0x10,3\n", "holds '0x10'"),
        ("1,2\n3\n", "x.csv:2: the row has 1 cell, but the table has 2"),
        ("1,2\n3,4,5\n", "the row has 3 cells"),
        (",1\n2,3\n", "column 0 was left out"),
        ("value\n1,5\n", "set decimal = comma"),
        ("a,b\n1,5,2,5\n", "the row has 4 cells, but the header has 2"),
        ("a;b\n1,234;2\n", "set 'decimal' to point or comma"),
        ("a;b\n1.234;2\n", "set 'decimal' to point or comma"),
        ("1,5;2\n2.5;3\n", "'2.5', which is not a number with a decimal comma"),
        ('1,2\n"3,4\n', "x.csv:2: a quote is never closed"),
        ("Some words\nand more\n", "no row of numbers"),
        ("1,2\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_what_is_unclear_or_wrong_names_its_line(host, text, words):
    assert words in read(host, text, status=1)


def test_wrong_columns_are_refused(host):
    assert "no header with the columns c" in read(host, "a,b\n1,2\n", "read.columns=c", status=2)
    assert "counted from 0" in read(host, "a,b\n1,2\n", "read.columns=2", status=2)
    assert "is for csv" in save(host, noise(3), "y.npy", "read.columns=1", status=2).stderr


def test_rows_before_a_bad_one_are_kept(host):
    read(host, "1\n2\nthree\n", status=1)
    assert_same(np.load(host.folder / "y.npy"), np.array([1.0, 2]))


def test_an_endless_row_is_refused_with_the_limit(host):
    (host.folder / "x.csv.gz").write_bytes(gzip.compress(b"1" * 2**20, 1) * 65)
    assert "limit of 64 MiB" in copy(host, "x.csv.gz", "y.npy", status=1).stderr


def test_rows_come_out_as_they_arrive(host):
    with running(
        host, "[read]\nformat = csv\n[write]\nformat = csv\n", "-i", "-", "-o", "-"
    ) as run:
        run.stdin.write(b"v\r\n1\r")
        assert [run.stdout.readline() for _ in range(2)] == [b"frame,value\n", b"0,1.0\n"]
        run.stdin.write(b"\n2\r\n3")
        assert run.stdout.readline() == b"1,2.0\n"
        assert run.communicate(b"4")[0] == b"2,34.0\n"


def test_scrambled_text_is_read_or_refused(host):
    rng = random.Random(7)
    for _ in range(60):
        text = bytearray(rng.choice([*SPELLINGS.values(), LOG]).encode())
        for _ in range(3):
            at = rng.randrange(len(text))
            text[at : at + rng.randrange(3)] = rng.choice(b',;"\t\r\n#.e-1 \xc2').to_bytes(1, "big")
        (host.folder / "x.csv").write_bytes(text)
        with running(host, "[read]\n[write]\n", "-i", "x.csv", "-o", "y.npy") as run:
            errors = run.communicate()[1]
        assert run.returncode == 0 or (run.returncode == 1 and b"x.csv" in errors), text


@pytest.mark.parametrize("settings", [[], ["read.decimal=comma"]])
@pytest.mark.parametrize(
    ("text", "expected", "warns"),
    [
        ("a\tb\n1 234,5\t2 345,6\n", [[1234.5, 2345.6]], False),
        ("a\tb\n1,5\t2\n1 234,5\t3\n", [[1.5, 2], [1234.5, 3]], False),
        ("level\n1 234,5\n6,5\n", [1234.5, 6.5], False),
        ("1 234,5\n", [[1, 234.5]], True),
        ("x y\n1 234,5\n", [[1, 234.5]], True),
        ("Title\n1 234\n", [[1, 234]], True),
        ("1 234\t5 678\n", [[1, 234, 5, 678]], True),
        ("x y\n1 234\n", [[1, 234]], False),
    ],
)
def test_the_header_says_whether_spaces_set_thousands_apart(host, text, expected, warns, settings):
    assert ("spaces are taken to part" in read(host, text, *settings, status=0)) == warns
    assert_same(np.load(host.folder / "y.npy"), np.float64(expected))


def test_a_comment_takes_no_column_away_silently(host):
    assert_same(read(host, "# frame rate 30\n1 2 3\n"), np.array([[1.0, 2, 3]]))
    assert "column 0 is left out" in read(host, "# frame a b\n1 2 3\n", status=0)
    assert "warning" not in read(host, "# frame a b\n1 2 3\n", "read.header=1", status=0)
    assert_same(np.load(host.folder / "y.npy"), np.array([[2.0, 3]]))
    assert_same(read(host, "# frame a b\n1 2 3\n", "read.header=0"), np.array([[1.0, 2, 3]]))


@pytest.mark.parametrize("names", ["x y", "440Hz 880Hz"])
def test_a_comment_over_frames_that_count_from_zero_is_a_header(host, names):
    assert "warning" not in read(host, f"# frame {names}\n0.0e+00 2 3\n", status=0)
    assert_same(np.load(host.folder / "y.npy"), np.array([[2.0, 3]]))


@pytest.mark.parametrize("start", ["# of items,", "#id,", "#\t"])
def test_a_header_that_starts_as_a_comment_does_may_wrap_a_name(host, start):
    text = start + '"Temp\n(C)",c\n1,2,3\n'.replace(",", start[-1])
    assert read(host, text, "read.columns=c").tolist() == [3]


def test_a_comment_has_no_say_in_the_decimal_mark(host):
    assert_same(read(host, "a b\n0 7.772\n#gain 4,5\n"), np.array([[0, 7.772]]))


def test_nor_has_a_wrapped_line_of_text(host):
    text = 'a\tnote\n7.772\t"gain was\n4,5\nor so"\n'
    assert read(host, text, "read.columns=a").tolist() == [7.772]


def test_quotes_in_comments_between_the_rows_hide_none(host):
    text = 'a,b\n1,2\n# pipe,"3\n3,4\n# pipe,5"\n5,6\n'
    assert read(host, text).tolist() == [[1, 2], [3, 4], [5, 6]]


def test_more_rows_of_words_than_one_of_units_give_a_warning(host):
    assert "warning" not in read(host, "a,b\nV,A\n1,2\n", "read.columns=a,b", status=0)
    warnings = read(host, "a,b\nERR,ERR\nERR,ERR\n1,2\n", "read.columns=a,b", status=0)
    assert "x.csv:1: 2 rows below the header" in warnings
    assert_same(np.load(host.folder / "y.npy"), np.array([[1.0, 2]]))
    assert "'ERR,ERR' is taken as the header" in read(
        host, "a,b\nERR,ERR\nERR,ERR\n1,2\n", status=0
    )


def test_empty_first_rows_fill_a_column_that_is_kept_twice(host):
    expected = np.array([[np.nan, np.nan], [np.nan, np.nan], [1, 1]])
    assert_same(read(host, 'a\n""\n""\n1\n', "read.columns=0,0"), expected)


def test_only_columns_of_one_name_make_a_complex_number(host):
    assert_same(read(host, "a_re,A_IM\n1,2\n"), np.complex64([1 + 2j]))
    assert_same(read(host, "a_re,b_im\n1,2\n"), np.array([[1.0, 2]]))

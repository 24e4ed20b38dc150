"""One table, saved in every way: each must give the clean file's result."""

import csv
import datetime
import io
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.data.tables import limits, table, text
from engine.data.tables.dataset import table_dataset
from engine.data.tables.formats import BUNDLED
from engine.errors import InputError, TableNotFound
from engine.scene.data.table import TableData

NAMES = ["Größe", "price", "town", "sold", "y"]
ROWS = [
    [
        1.5 + at / 4,
        1200 + 37 * at**2,
        ["Zürich", "Genève, GE", "Bern"][at % 3],
        datetime.date(2024, 1 + at, 9 + at),
        "ab"[at % 2],
    ]
    for at in range(9)
]


def written(separator=",", cell=str, names=NAMES, **options):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\n", **options)
    writer.writerows([names, *([cell(value) for value in row] for row in ROWS)])
    return out.getvalue()


def german(value):
    if isinstance(value, datetime.date):
        return f"{value:%d.%m.%Y}"
    return value if isinstance(value, str) else f"{value:,}".translate(str.maketrans(",.", ".,"))


def after_line(number, extra):
    lines = CLEAN.splitlines(keepends=True)
    return "".join([*lines[:number], extra, *lines[number:]])


def assert_clean(dataset):
    assert [(c.name, c.kind) for c in dataset.columns] == [
        ("Größe", "number"),
        ("price", "number"),
        ("town", "category"),
        ("sold", "date"),
    ]
    towns, epoch = dataset.columns[2].levels, datetime.date(1970, 1, 1)
    expected = [[a, b, towns.index(c), (d - epoch).total_seconds()] for a, b, c, d, _ in ROWS]
    assert dataset.train.x.tolist() == expected
    assert [dataset.classes[int(y)] for y in dataset.train.y] == [row[-1] for row in ROWS]


CLEAN = written()
VARIATIONS = {
    "clean": CLEAN,
    "semicolons": written(";"),
    "tabs": written("\t"),
    "bars": written("|"),
    "spaces": written(" "),
    "aligned": "\n".join("".join(f"{c!s:>14}" for c in row) for row in [NAMES, *ROWS]),
    "markdown": "\n".join(
        "| " + " | ".join(map(str, row)) + " |" for row in [NAMES, ["---"] * 5, *ROWS]
    ),
    "german": written(";", german),
    "quoted decimal commas": written(",", german),
    "currency": written(cell=lambda v: f"${v:,.2f}" if isinstance(v, int) else v),
    "per cent": written(cell=lambda v: f"{v} %" if isinstance(v, float) else v),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "padded header": written(names=[f" {name} " for name in NAMES]),
    "space after separator": written(";", quoting=csv.QUOTE_ALL).replace(";", "; "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "windows": CLEAN.encode("cp1252"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": written("\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "title": "Sales, by town\n\n" + CLEAN,
    "details": "Made by:,me,,,\nYear:,2024,,,\n,,,,\n" + CLEAN,
    "column numbers": "No.,1,2,3,4\n" + CLEAN,
    "group names": "Sizes,,Where,,\n" + CLEAN,
    "sep line": "sep=;\n" + written(";"),
    "comments": "# made today\n" + after_line(3, "# checked\n"),
    "units": after_line(1, "m,CHF,,,\n"),
    "empty rows": after_line(4, "\n,,,,\n  \n") + ",,,,\n\n",
    "header again": after_line(5, CLEAN.splitlines(keepends=True)[0]),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after data only": CLEAN.replace("a\n", "a,\n").replace("b\n", "b,\n"),
    "row names": CLEAN.splitlines()[0]
    + "".join(f"\n{at},{line}" for at, line in enumerate(CLEAN.splitlines()[1:], 1)),
    "totals": CLEAN + "Total,18348,,,\n",
    "remark": CLEAN + "\nSource: the land registry\n",
}


@pytest.mark.parametrize("bulk_bytes", [0, 10**9], ids=["bulk", "by rows"])
@pytest.mark.parametrize("name", VARIATIONS)
def test_text_as_people_save_it(opened, monkeypatch, name, bulk_bytes):
    monkeypatch.setattr(text, "BULK_BYTES", bulk_bytes)
    assert_clean(opened(VARIATIONS[name], target="y"))


@pytest.mark.parametrize("suffix", [".xlsx", ".ods", ".parquet"])
def test_typed_formats(opened, tmp_path, suffix):
    frame, path = pd.DataFrame(ROWS, columns=NAMES), tmp_path / f"sales{suffix}"
    # Given a Path, pandas writes xlsx whatever the suffix.
    frame.to_parquet(path) if suffix == ".parquet" else frame.to_excel(str(path), index=False)
    assert (b"opendocument" in path.read_bytes()) == (suffix == ".ods")
    assert_clean(opened(path))


def test_old_excel(opened, tmp_path):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Sales")
    for line, row in enumerate([NAMES, *ROWS]):
        for at, value in enumerate(row):
            sheet.write(
                line, at, value, xlwt.easyxf(num_format_str="D-MMM-YY" * (at == 3) or "General")
            )
    book.save(tmp_path / "sales.xls")
    assert_clean(opened(tmp_path / "sales.xls"))


def test_a_workbook_with_a_cover_margins_and_numbers_typed_as_text(opened, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Sales")
    for line, row in enumerate([NAMES, *ROWS], 3):
        for at, value in enumerate(row, 2):
            sheet.cell(line, at, german(value) if line % 2 else value)
    book.save(path := tmp_path / "sales.xlsx")
    assert_clean(dataset := opened(path))
    assert 'sheet "Sales", header on line 3' in dataset.notes[0]
    assert_clean(opened(path, sheet="sales", header=3))
    with pytest.raises(InputError, match=r'no sheet "Costs".*"Sales"'):
        opened(path, sheet="Costs")


def test_a_merged_cell_holds_for_each_of_its_rows(opened, tmp_path):
    book = openpyxl.Workbook()
    for row in [[], ["site", "y"], ["north", 1.5], [None, 2], ["south", 4], [None, 3]]:
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "t.xlsx")
    np.testing.assert_array_equal(opened(tmp_path / "t.xlsx").train.x[:, 0], [0, 0, 1, np.nan])


def test_stored_numbers_are_never_ambiguous(opened, tmp_path):
    frame = pd.DataFrame({"x": [1.234, 2.345, 3.456], "y": [1, 5, 2]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        assert opened(tmp_path / name).train.x[:, 0].tolist() == [1.234, 2.345, 3.456]


def test_parquet_with_gaps_zones_and_lists(opened, tmp_path):
    times = pd.to_datetime(["2024-01-01 01:00", None, "2024-01-02 01:00"]).tz_localize("CET")
    columns = {"t": times, "x": [1.5, 2, None], "bag": [[1], [], [2]], "y": [True, False, True]}
    pd.DataFrame(columns).to_parquet(tmp_path / "t.parquet")
    dataset = opened(tmp_path / "t.parquet")
    expected = [[1704067200, 1.5], [np.nan, 2], [1704153600, np.nan]]
    np.testing.assert_array_equal(dataset.train.x, expected)
    assert dataset.classes == ("false", "true")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+09:00", "Nowhere/Known"])
def test_parquet_times_need_no_knowledge_of_their_zone(zone, opened, tmp_path):
    seconds = [1704067200, None, 1704153601]
    times = pa.array(seconds, pa.timestamp("s", zone))
    pyarrow.parquet.write_table(pa.table({"t": times, "y": [1, 2, 4]}), tmp_path / "t.parquet")
    read = opened(tmp_path / "t.parquet").train.x[:, 0]
    np.testing.assert_array_equal(read, np.array(seconds, float))


def test_pasted_cells():
    assert_clean(table_dataset(TableData(pasted=written("\t"), holdout=0), 0))


@pytest.mark.parametrize(
    ("name", "rows", "features", "classes"),
    [
        ("iris", 150, 4, 3),
        ("wine", 178, 13, 3),
        ("breast_cancer", 569, 30, 2),
        ("diabetes", 442, 10, 0),
    ],
)
def test_bundled_sets_come_with_their_credit(name, rows, features, classes):
    dataset = table_dataset(TableData(bundled=name), 0)
    assert (dataset.rows, len(dataset.columns), len(dataset.classes)) == (rows, features, classes)
    assert any(BUNDLED[name][1] in note for note in dataset.notes)


def test_guesses_are_noted_and_settings_overrule_them(opened):
    content = ("Title\n" + written(";", german)).encode("cp1252")
    assert opened(content).notes[0] == (
        "Guessed: encoding cp1252, separator semicolon, header on line 2, decimal comma, "
        "date order dmy."
    )
    told = opened(
        content,
        encoding="latin-1",
        separator="semicolon",
        header=2,
        decimal="comma",
        date_order="dmy",
        target="y",
        task="classification",
    )
    assert_clean(told)
    assert not any("Guessed" in note for note in told.notes)
    assert opened(content, first_line=4, last_line=8).rows == 5
    assert (
        opened("город,y\n1,a\n2,b\n".encode("cp1251"), encoding="cp1251").columns[0].name == "город"
    )


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("5.1,3.5,a\n4.9,3.0,a\n6.2,2.9,b\n5.9,3.1,b\n5.0,3.3,a\n", ["column 1", "column 2"], 5),
        ("1.5 2\n2.5 7\n4 1\n", ["column 1"], 3),
        ("p,x\ne,x\ne,b\np,x\np,b\ne,x\n", ["column 1"], 6),
        ("colour,size\nred,big\nblue,small\nred,small\n", ["colour"], 3),
        ("0,1,2\n0.5,3,1\n0.7,2,4\n0.1,9,3\n", ["0", "1"], 3),
        ("2019,2020,2021\n5,3,1\n7,2,4\n1,9,3\n", ["2019", "2020"], 3),
        ("400,450,kind\n0.5,3,a\n0.7,2,b\n0.1,9,a\n", ["400", "450"], 3),
        ("x,x,,y\n1,5,2,a\n3,4,1,b\n2,9,7,a\n", ["x", "x (2)", "column 3"], 3),
        ("x,y\n1,a\n2,b\noops,a\n4,b\n5,a\n6,b\n7,a\n", ["x"], 7),
        ("x,y\n,0\n,1\n3,2\n4,3\n5,4\n6,5\n", ["x"], 6),
        ("Made by,me\n\nx,y\n1,2\n3,5\n4,4\n", ["x"], 3),
        ("1st,2nd,3rd\n1,2,3\n4,5,7\n1,1,9\n", ["1st", "2nd"], 3),
        ("0,1,2\n5,3,1\n7,2,4\n1,9,3\n", ["0", "1"], 3),
        ("A, long, title\nx,y\n1,2\n3,4\n5,9\n", ["x"], 3),
        ("By,me\nOn,2024-01-01\nx,y\n1,2\n3,4\n5,9\n4,4\n", ["x"], 4),
        ("1,a\n2,b\noops,a\n4,b\n5,a\n6,b\n7,a\n", ["column 1"], 7),
        ("x,y\n1,2\nlost,lost\n4,1\n5,9\n6,3\n7,7\n", ["x"], 5),
        ("x,y\nm,kg\n1,2\n4,1\n5,9\n", ["x"], 3),
        (",y\na,1.5\nb,2\na,7\nb,3\n", ["column 1"], 4),
        ("# rooms,y\n1,2\n3,5\n4,4\n", ["# rooms"], 3),
    ],
)
def test_headers(opened, content, names, rows):
    dataset = opened(content)
    assert ([column.name for column in dataset.columns], dataset.rows) == (names, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n,,\n", "is empty"),
        (bytes(range(256)) * 8, "is binary"),
        (b"PK\x03\x04" + bytes(50), "damaged, cut off"),
        (b"PAR1\x15" + bytes(50), "Parquet file is damaged"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n", "only one row"),
        ("x,y\n1,a\n2,a\n3,a\n", 'only one class, "a"'),
        ("price\n1\n2\n5\n", 'only one column, "price"'),
        (CLEAN[:-14], "cut off: line 10 has 3 of 5"),
        ('x,y\n1,"a\n2,b\n3,a\n', "line 2 never ends"),
        ('x,y\n"a,1\nb,2\nc"d,3\ne,4\n', "line 2 never ends"),
        ('x,y\n1,a\n2,b\n3,"a', "line 4 never ends"),
        ("x,y\n1,a\n2,5,b\n3,a\n4,b\n", "Line 3 has 3 cells"),
    ],
)
def test_bad_files_get_a_clear_message(opened, content, message):
    with pytest.raises(InputError, match=message):
        opened(content)


@pytest.mark.parametrize(("encoding", "message"), [("utf-8", "Line 1 is not"), ("hex", "no text")])
def test_a_wrong_encoding_is_named(opened, encoding, message):
    with pytest.raises(InputError, match=message):
        opened(CLEAN.encode("cp1252"), encoding=encoding)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("город", "cp1251"), ("jakość", "cp1250"), ("都市", "cp932"), ("城市", "gb18030")],
)
def test_another_code_page_is_never_garbled_in_silence(opened, name, encoding):
    content = f"{name},y\n1,a\n2,b\n4,a\n".encode(encoding)
    guessed = opened(content)
    advice = f'If "{guessed.columns[0].name}" is garbled, set data.encoding'
    assert any(advice in note for note in guessed.notes)
    told = opened(content, encoding=encoding)
    assert told.columns[0].name == name
    assert not any("garbled" in note for note in told.notes)


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS"])
def test_tables_past_a_limit_are_refused(opened, monkeypatch, limit):
    monkeypatch.setattr(limits, f"MAX_{limit}", 4)
    with pytest.raises(InputError, match=f"{limit.lower()}; the limit is 4"):
        opened(CLEAN)


@pytest.mark.parametrize("bulk_bytes", [0, 10**9])
def test_a_cell_may_run_over_lines(opened, monkeypatch, bulk_bytes):
    monkeypatch.setattr(text, "BULK_BYTES", bulk_bytes)
    dataset = opened('x,y\n"a\nb, ""c""",1.5\nd,2\nd,\n')
    assert dataset.columns[0].levels == ('a b, "c"', "d")
    assert "Dropped 1 row with no target, first on line 5." in dataset.notes


def test_a_huge_file_is_refused_unread(opened, monkeypatch):
    monkeypatch.setattr(table, "MAX_FILE_BYTES", 10)
    monkeypatch.delattr(table, "read_cells")
    with pytest.raises(InputError, match="bytes; the limit is 10"):
        opened(CLEAN)


def test_a_file_is_parsed_again_only_when_it_changes(opened, saved):
    path = saved(CLEAN)
    first = opened(path)
    parses = table._read.cache_info().misses
    others = [
        opened(path, holdout=0.5),
        opened(path, target="price"),
        opened(path, ignore=["town"]),
    ]
    assert table._read.cache_info().misses == parses
    path.write_text(CLEAN.replace("1200", "999"), encoding="utf-8")
    assert opened(path).train.x[0, 1] == 999
    assert len({dataset.fingerprint for dataset in (first, *others, opened(path))}) == 5


def test_an_exported_figure_knows_a_table_by_name_and_hash(saved, opened):
    path = saved(CLEAN)
    exported = TableData(path=str(path), target="y").for_export()
    assert (exported.path, exported.target, len(exported.sha256)) == (path.name, "y", 64)
    assert_clean(opened(path, sha256=exported.sha256))
    with pytest.raises(TableNotFound, match="not what this figure was made from"):
        opened(CLEAN.replace("1200", "1201"), sha256=exported.sha256)
    with pytest.raises(TableNotFound, match="not found"):
        opened(path.with_name("gone.csv"))

    pasted = TableData(pasted=CLEAN).for_export()
    assert "Bern" not in repr(pasted)
    with pytest.raises(TableNotFound, match="Paste them again"):
        table_dataset(pasted, 0)


def test_reading_text_imports_neither_pandas_nor_scikit_learn(saved, pytestconfig):
    script = (
        "import sys; from engine.data.tables.dataset import TableData, table_dataset;"
        "table_dataset(TableData(path=sys.argv[1]), 0);"
        "assert not {'pandas', 'sklearn'} & set(sys.modules)"
    )
    path = saved(written(";", german) * 400)
    subprocess.run([sys.executable, "-c", script, path], check=True, cwd=pytestconfig.rootpath)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(
            [
                *',,,;;\t \n\n\n\n"#-.%$(:é\0',
                "1",
                "23",
                "4.5",
                "1.234",
                "a",
                "Total",
                "NA",
                "inf",
                "1e999",
                "2024-01-02",
                "1/2/24",
                "Jan",
                "12:30",
                "\r",
                "9999",
            ]
        ),
        max_size=40,
    ),
    st.sampled_from([{}, {"header": 0}, {"dates": ["column 1"]}, {"missing": []}]),
)
def test_any_text_is_read_or_refused_with_a_message(pieces, chosen):
    try:
        dataset = table_dataset(TableData(pasted="".join(pieces), **chosen), 0)
    except InputError as error:
        assert error.key.startswith("data.")
    else:
        assert np.isfinite(dataset.train.y).all() and not np.isinf(dataset.train.x).any()

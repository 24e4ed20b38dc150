"""Packed tables, other programs' formats, and files that are something else."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import pickle
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from engine.data.tables import archives, limits, readstat
from engine.errors import InputError
from engine.sources import open_source

nan = np.nan
FRAME = pd.DataFrame(
    {"size": [1.234, nan, 3.5, 4], "town": ["Zürich", "Bern", "Bern", "Chur"], "y": [3, 1.5, 2, 7]}
)
CSV = FRAME.to_csv(index=False).encode()
RECORDS = json.loads(FRAME.to_json(orient="records"))
ARFF = """% Sales
@RELATION\tsales by town
@attribute 'size'\tREAL [0, 5]
@attribute "town" {'Zürich', Bern,Chur}
@attribute y integer
@data
1.234,'Zürich',3
?, Bern, 1.5
% checked
{0 3.5, 1 Bern, 2 2}
4,Chur,7
"""


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("sales/sales.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def assert_clean(dataset):
    assert [column.name for column in dataset.columns] == ["size", "town"]
    assert dataset.columns[1].levels == ("Bern", "Chur", "Zürich")
    np.testing.assert_array_equal(dataset.train.x, [[1.234, 2], [nan, 0], [3.5, 0], [4, 1]])
    assert dataset.train.y.tolist() == [3, 1.5, 2, 7]


PACKED = {
    ".csv.gz": gzip.compress,
    ".csv.bz2": bz2.compress,
    ".csv.xz": lzma.compress,
    ".csv.zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    ".tar.gz": tarred,
    ".zip": lambda content: zipped(
        {"t/sales.csv": content, "README.md": "", "about.txt": "", "__MACOSX/._sales.csv": ""}
    ),
}
WRITTEN = {
    "arff": ARFF,
    "arff from Windows": ARFF.replace("\n", "\r\n").encode("utf-8-sig"),
    "packed arff": gzip.compress(ARFF.encode()),
    "lines": FRAME.to_json(orient="records", lines=True),
    "lines with a mark": FRAME.to_json(orient="records", lines=True).encode("utf-8-sig"),
    "indented records": json.dumps(RECORDS, indent=1).encode("utf-16"),
    "a record a line": "[" + ",\n".join(map(json.dumps, RECORDS)) + "]",
    "wrapped records": json.dumps({"count": 4, "results": RECORDS}),
    "mixed types": json.dumps(RECORDS).replace("null", '"n/a"'),
    "lists of columns": json.dumps(FRAME.to_dict("list")),
    "lists of rows": json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]),
    **{orient: FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split")},
}


@pytest.mark.parametrize("suffix", PACKED)
def test_packed_tables(opened, saved, monkeypatch, suffix):
    assert_clean(opened(path := saved(PACKED[suffix](CSV), suffix)))
    assert open_source(path).data.path == str(path)
    monkeypatch.setattr(archives, "_CHUNK_BYTES", 7)
    assert_clean(opened(PACKED[suffix](CSV)))


@pytest.mark.parametrize("suffix", PACKED)
def test_the_limit_holds_once_unpacked(opened, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 20_000)
    with pytest.raises(InputError, match="once unpacked; the limit is 20,000"):
        opened(PACKED[suffix](CSV * 1000))


@pytest.mark.parametrize("suffix", PACKED)
def test_a_packed_table_that_is_cut_off_is_refused(opened, suffix):
    with pytest.raises(InputError, match="damaged, cut off"):
        opened(PACKED[suffix](CSV)[:-12])


@pytest.mark.parametrize("name", WRITTEN)
def test_arff_and_json(opened, name):
    assert_clean(opened(WRITTEN[name]))


def test_arff_with_strings_dates_and_sparse_rows(opened):
    dataset = opened(
        "@relation r\n@attribute 'owner\\'s note' string\n@attribute day date \"yyyy-MM-dd\"\n"
        "@attribute n numeric\n@attribute class{0,1}\n@data\n"
        "{0 'a, b', 1 1970-01-02}\n{0 'a, b', 1 1970-01-03, 2 5, 3 1}\nc,1970-01-01,2,1\n"
    )
    kinds = [(column.name, column.kind) for column in dataset.columns]
    assert kinds == [("owner's note", "category"), ("day", "date"), ("n", "number")]
    assert dataset.train.x.tolist() == [[0, 86_400, 0], [0, 172_800, 5], [1, 0, 2]]
    assert (dataset.classes, dataset.train.y.tolist()) == (("0", "1"), [0, 1, 1])


def test_nested_and_absent_keys(opened):
    dataset = opened('{"at": {"x": 1.5}, "tags": [1], "y": 2}\n{"y": 3, "at": {"x": 4, "z": 1}}\n')
    assert [column.name for column in dataset.columns] == ["at.x", "at.z"]
    np.testing.assert_array_equal(dataset.train.x, [[1.5, nan], [4, 1]])


@pytest.mark.parametrize("kind", ["dta", "sav", "xport", "sas7bdat"])
def test_statistical_programs(opened, tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(FRAME, path := tmp_path / "sales")
    assert_clean(opened(path))
    assert open_source(path).data.path == str(path)


def test_old_stata_with_single_precision(opened, tmp_path):
    FRAME.astype({"size": "float32"}).to_stata(tmp_path / "t.dta", write_index=False, version=114)
    assert_clean(opened(tmp_path / "t.dta"))


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_value_labels(opened, tmp_path, kind):
    day = datetime.date(1970, 1, 2)
    columns = {"sex": [1, 2, nan, 1], "age": [30, 99, 89, 45], "day": [day, None, day, day]}
    labels = {"sex": {1: "male", 2: "female"}, "age": {89: "89 or older", 99: "Refused"}}
    frame, path = pd.DataFrame(columns | {"y": FRAME.y}), tmp_path / f"t.{kind}"
    getattr(pyreadstat, f"write_{kind}")(frame, path, variable_value_labels=labels)
    dataset = opened(path)
    assert dataset.columns[0].levels == ("female", "male")
    expected = [[1, 30, 86_400], [0, nan, nan], [nan, 89, 86_400], [1, 45, 86_400]]
    np.testing.assert_array_equal(dataset.train.x, expected)
    assert opened(path, numbers=["sex"], missing=[]).train.x[1, :2].tolist() == [2, 99]
    with pytest.raises(InputError, match="file is damaged"):
        opened(path.read_bytes()[:400])


def test_a_reader_that_crashes_takes_nothing_with_it(opened, saved, monkeypatch):
    monkeypatch.setattr(readstat, "__file__", str(saved("import os; os._exit(139)", ".py")))
    with pytest.raises(InputError, match=r"SPSS file is damaged.*its reader crashed"):
        opened(b"$FL2@(#)" + bytes(200))


@pytest.mark.parametrize("name", ["arff", "lines", "records", "columns", "split", "sav"])
@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS"])
def test_every_format_obeys_the_limits(opened, tmp_path, monkeypatch, name, limit):
    pyreadstat.write_sav(FRAME, tmp_path / "t.sav")
    monkeypatch.setattr(limits, f"MAX_{limit}", 2)
    with pytest.raises(InputError, match=f"{limit.lower()}; the limit is 2"):
        opened(WRITTEN.get(name, tmp_path / "t.sav"))


def test_records_that_share_no_keys_are_refused_before_they_are_spread_out(opened, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 9)
    monkeypatch.delattr(pd, "json_normalize")
    with pytest.raises(InputError, match="10 columns; the limit is 9"):
        opened(json.dumps([{"at": {f"key {at}": 1}} for at in range(10)]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": CSV, "b.csv": CSV}), 'holds "a.csv" and "b.csv"'),
        (zipped({}), "holds no table"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "a text document"),
        (gzip.compress(b"RDX3\nX\n" + bytes(40)), "is R data"),
        (pickle.dumps(RECORDS), "a Python pickle"),
        (b"SQLite format 3\0" + bytes(90), "sqlite3"),
        ("<!DOCTYPE html>\n<html>", "a web page"),
        ('{"name": "forest", "trees": 3}', "JSON file holds no table"),
        ('{"x": 1}\n{"x": 2}\n{"x": ', "JSON file is damaged.*line 3"),
        (ARFF + "1,Basel,2\n", "ARFF file is damaged.*Basel.*line 12"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(opened, content, message):
    with pytest.raises(InputError, match=message):
        opened(content)


@pytest.mark.parametrize("name", ["[size]", "{size}", "BZh", "MZ", "% size", "<size>"])
def test_text_may_start_like_another_format(opened, name):
    assert opened(f"{name},y\n1,a\n5,b\n2,a\n").columns[0].name == name


def test_a_file_of_unknown_suffix_is_a_scene_only_if_it_looks_like_one(saved):
    assert open_source(saved("# mine\nseed = 3\n", ".bak")).seed == 3
    assert open_source(saved(CSV, ".bak")).data.kind == "table"


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active["A1"] = "About this file"
    sheet = book.create_sheet("Sales")
    for row in [list(FRAME), *(record.values() for record in RECORDS)]:
        sheet.append(list(row))
    return book


@pytest.mark.parametrize("stray", ["XFD1048576", "Z5000"])
def test_a_stray_cell_in_another_sheet_does_no_harm(opened, tmp_path, book, stray):
    book["Notes"][stray] = "oops"
    book.save(path := tmp_path / "t.xlsx")
    assert_clean(opened(path))
    assert_clean(opened(path, sheet="Sales"))


def test_a_stray_cell_in_the_table_s_own_sheet_is_named(opened, tmp_path, book):
    book["Sales"]["XFD1048576"] = "oops"
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(InputError, match='"Sales" is too large, perhaps through a stray cell'):
        opened(path)


@pytest.mark.parametrize(("value", "style"), [(-1e300, "yyyy-mm-dd"), (1e15, "[h]:mm:ss")])
@pytest.mark.parametrize("sheet", ["", "Sales"])
def test_a_cell_that_calamine_cannot_read_gets_a_message(
    opened, tmp_path, book, value, style, sheet
):
    book["Sales"]["A2"] = value
    book["Sales"]["A2"].number_format = style
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(InputError, match='"Sales" has a cell that cannot be read'):
        opened(path, sheet=sheet)

import contextlib

import astropy.table
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syssim import InputError
from syssim.tables import Column, read_table, write_table

CLEAN = "name,mass,teff\nAlpha b,1.25,5800\nBeta c,0.5,4100\n"
EXPECT = ("name", "mass", "teff")


def read(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return read_table(tmp_path / "table.csv", expect=EXPECT)


def assert_clean(table):
    assert table.frame[table.require("name")].tolist() == ["Alpha b", "Beta c"]
    assert [table.numbers(Column((name,))).tolist() for name in ("mass", "teff")] == [[1.25, 0.5], [5800, 4100]]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\r\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        "\ufeff" + CLEAN.replace("name,mass,teff", "Name,MASS,Teff"),
        "Stars by name, mass and teff\n\n" + CLEAN,
        "# From the archive\n# COLUMN mass: Mass, solar\n#\n" + CLEAN,
        "# " + CLEAN,
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("5800", "5\u202f800").replace("0.5", "０.５"),
        'name mass  teff\n"Alpha b" 1.25  5800\n"Beta c" 0.5 4100\n',
        CLEAN.replace("Beta", "name,mass,teff\nBeta"),
    ],
)
def test_text_as_people_save_it(tmp_path, text):
    assert_clean(read(tmp_path, text))


@pytest.mark.parametrize(
    ("suffix", "format"),
    [("ecsv", "ascii.ecsv"), ("tbl", "ipac"), ("vot", "votable"), ("FITS", "fits"), ("parquet", "parquet")],
)
def test_astronomers_formats(tmp_path, suffix, format):
    astropy.table.Table.from_pandas(read(tmp_path, CLEAN).frame).write(tmp_path / f"t.{suffix}", format=format)
    assert_clean(read_table(tmp_path / f"t.{suffix}"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nname,mass,teff\nA,1,5800\n\nB,heavy,4100\n", "line 6 has 'heavy'"),
        ('name,mass,teff\nA,1.5,"5,800"\n', "line 2.*'5,800' may mark decimals or thousands"),
        ("name,mass,teff\nA,1,5800\nB,1,5,4100\n", "line 3, has more values"),
        ("name,mass,Mass\nA,1,2\n", "2 columns named 'mass'"),
        ("\n\n", "is empty"),
    ],
)
def test_ambiguity_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text).numbers(Column(("mass",)))


def test_formulas_stay_text_and_come_back(tmp_path):
    frame = pd.DataFrame({"name": ["=SUM(A1)", "@x", "-b", "plain"], "mass": [-1.5, 0.1 + 0.2, 1e-300, 3]})
    write_table(frame, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "'=SUM(A1),-1.5"
    assert read_table(tmp_path / "out.csv").frame.to_numpy().tolist() == frame.to_numpy().tolist()


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*EXPECT, *',;\t |"#\n\r-.e\0−', "1", "2,5", "\n"]), max_size=30).map("".join))
def test_any_text_gives_a_table_or_an_input_error(tmp_path_factory, text):
    with contextlib.suppress(InputError):
        table = read(tmp_path_factory.getbasetemp(), text)
        assert len(table.numbers(Column(("mass",)), missing_ok=True)) == len(table.places)


def test_long_identifiers_survive_empty_rows(tmp_path):
    frame = read(tmp_path, "source_id,mass\n2052567847032184449,1\n\n2052567847032184450,\n").frame
    assert frame.source_id.tolist() == [2052567847032184449, 2052567847032184450]

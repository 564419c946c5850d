import gzip
import io
import sys
from pathlib import Path

import pandas as pd
import pytest

from pathstack.io import delimited

EXPECTED = {
    "size": [f"{row}.5" for row in range(60)],
    "town": ["Ash", "Elm Park", "Oak"] * 20,
    "y": [str(row * row) for row in range(60)],
}


def format_table(**options):
    return pd.DataFrame(EXPECTED).to_csv(**{"index": False, "lineterminator": "\n"} | options)


def insert_line(text, line_number, line):
    lines = text.split("\n")
    lines.insert(line_number - 1, line)
    return "\n".join(lines)


CLEAN = format_table()
VARIANTS = {
    "commas": CLEAN,
    "semicolons": format_table(sep=";"),
    "tabs": format_table(sep="\t"),
    "pipes": format_table(sep="|"),
    "spaces": format_table(sep=" ").replace('" ', '"    '),
    "spaces and tabs": format_table(sep=" ").replace(" Oak", "\t Oak"),
    "tabs in the header only": format_table(sep=" ").replace("size town y", "size\ttown\ty"),
    "crlf": format_table(lineterminator="\r\n"),
    "cr": format_table(lineterminator="\r"),
    "bom": "\ufeff" + CLEAN,
    "no final newline": CLEAN.rstrip(),
    "blank lines": "\n" + insert_line(CLEAN, 9, "") + "\n,,\n\n",
    "title": "House price survey\n\n" + CLEAN,
    "padded title": "Survey,,\n" + CLEAN,
    "sep line": "sep=;\n" + format_table(sep=";"),
    "repeated header": insert_line(CLEAN, 50, "\nSecond region\nsize,town,y"),
    "padded quotes": format_table(quoting=1).replace(",", ", "),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas in rows": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "index": format_table(index=True),
    "row numbers of R": format_table(index=True)[1:],
}


@pytest.fixture(params=[delimited.BLOCK_CHARACTERS, 500], ids=["one block", "small blocks"])
def _block_size(request, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", request.param)


@pytest.mark.usefixtures("_block_size")
@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_same_columns(read_columns, variant):
    Path("data.csv").write_bytes(VARIANTS[variant].encode())
    assert read_columns("data.csv")[0] == EXPECTED


def test_reads_gzip_and_standard_input(read_columns, monkeypatch):
    Path("data.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read_columns("data.csv.gz")[0] == EXPECTED
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert read_columns("-")[0] == EXPECTED


@pytest.mark.usefixtures("_block_size")
def test_quoted_line_breaks_survive_block_boundaries(read_columns):
    comments = [f"first, line\nsecond line {row}" for row in range(60)]
    pd.DataFrame({"comment": comments, "y": 1}).to_csv("data.csv", index=False)
    assert read_columns("data.csv")[0]["comment"] == comments


def test_options_override_inference(read_columns):
    Path("data.csv").write_text(format_table(sep="~"))
    assert read_columns("data.csv", delimiter="~")[0] == EXPECTED
    Path("data.csv").write_text(format_table(header=False))
    assert list(read_columns("data.csv", no_header=True)[0].values()) == list(EXPECTED.values())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(read_columns, encoding):
    Path("data.csv").write_bytes("town,y\n\u00c9lm,1\n".encode(encoding))
    with pytest.raises(ValueError, match="--encoding"):
        read_columns("data.csv")
    assert read_columns("data.csv", encoding=encoding)[0]["town"] == ["\u00c9lm"]


@pytest.mark.usefixtures("_block_size")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,Elm,7,9", "line 50: it has 4 fields and the table has 3"),
        ("1,Elm", "line 50: it has 2 fields.*'y' has no value"),
        ("Footnote", "line 50: it has 1 field"),
        ('1,"Elm,7', "line 50: a quotation mark"),
        ('1,Elm,"7', "line 50: a quotation mark"),
    ],
)
def test_malformed_line_is_named(read_columns, line, message):
    Path("data.csv").write_text(insert_line(CLEAN, 50, line))
    with pytest.raises(ValueError, match=message):
        read_columns("data.csv")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("data.csv", "", "is empty"),
        ("data.csv", "x,y\n", "a header, but no rows"),
        ("data.csv.gz", CLEAN[:20], "data.csv.gz is corrupt"),
    ],
)
def test_file_without_rows_is_refused(read_columns, name, text, message):
    Path(name).write_text(text)
    with pytest.raises(ValueError, match=message):
        read_columns(name)


@pytest.mark.parametrize("encoding", ["utf-9", "hex", "rot13"])
def test_only_text_encodings_are_known(read_columns, encoding):
    Path("data.csv").write_text("x,y\n1,2\n")
    with pytest.raises(ValueError, match=f"--encoding {encoding} is not known"):
        read_columns("data.csv", encoding=encoding)

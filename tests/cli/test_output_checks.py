import errno
import os
import sys
import tempfile
from pathlib import Path

import pytest

from pathstack.cli.output_checks import check_outputs


@pytest.fixture
def _input_directory(houses):
    Path("data/old").mkdir(parents=True)
    houses.to_csv("data/a.csv", index=False)
    os.link("data/a.csv", "link.csv")


@pytest.mark.usefixtures("_input_directory")
@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["data/a.csv"], "would overwrite"),
        (["data/old/../a.csv"], "would overwrite"),
        (["link.csv"], "would overwrite"),
        (["data/predictions.csv"], "inside the input directory"),
        (["data/old/predictions.parquet"], "inside the input directory"),
        (["model", "./model"], "Two outputs"),
        (["-", "-"], "standard output"),
        (["absent/model"], "a directory that exists"),
        (["data"], "a directory that exists"),
    ],
)
def test_unsafe_output_is_refused(outputs, message):
    with pytest.raises(ValueError, match=message):
        check_outputs(dict(zip(("table", "query"), outputs)), ["data"])


@pytest.mark.usefixtures("_input_directory")
def test_redirected_streams_count_as_files(monkeypatch):
    with open("data/a.csv") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        with pytest.raises(ValueError, match="would overwrite"):
            check_outputs({"table": "data/a.csv"}, ["-"])
        monkeypatch.setattr(sys, "stdout", stream)
        with pytest.raises(ValueError, match="standard output would overwrite"):
            check_outputs({"table": "-"}, ["data"])
        monkeypatch.undo()


@pytest.mark.usefixtures("_input_directory")
def test_model_may_be_saved_in_the_input_directory(cli):
    line = ["fit", "data", "--target", "price", "--model", "linear", "-o", "data/model"]
    assert cli(*line).out == cli(*line).out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit houses.csv --target price -o test.csv", "named like a table"),
        ("fit houses.csv --target price --report test.csv", "named like a table"),
        ("export model --sql sqlite --table houses -o test.csv", "named like a table"),
        ("predict model houses.csv -o old.pathstack", "named like a model"),
        ("fit houses.csv --target price --oof model", "would replace a saved model"),
    ],
)
def test_output_cannot_replace_another_kind_of_file(model, read_error, line, message):
    assert message in read_error(line)


def test_read_only_directory_is_refused_before_reading(cli, read_error, monkeypatch):
    def refuse_creation(**options):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse_creation)
    message = read_error("fit absent.csv --target price -o model")
    assert message == "Error: Cannot write model: Permission denied."


def test_empty_output_name_is_refused():
    with pytest.raises(ValueError, match="file name for the model is empty"):
        check_outputs({"model": ""}, ["houses.csv"])

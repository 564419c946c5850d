import errno
import os
import subprocess
import sys

import pytest

import pathstack as ps
from pathstack.cli import main


def list_imported_packages(*arguments):
    code = "import sys; from pathstack.cli.main import run; status = run(sys.argv[1:]); "
    code += "print(*sys.modules, file=sys.stderr); sys.exit(status)"
    command = [sys.executable, "-c", code, *arguments]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    return set(result.stderr.splitlines()[-1].split())


def test_help_and_version(cli):
    assert cli("--version").out == f"pathstack {ps.__version__}\n"
    assert "--date-format" in cli("predict", "--help").out
    assert "export" in cli().out


def test_help_imports_no_numerical_library():
    assert not list_imported_packages("fit", "--help") & {"numpy", "pyarrow", "sklearn"}


def test_predict_imports_no_fitting_library(model):
    packages = list_imported_packages("predict", "model", "houses.csv")
    assert not packages & {"lightgbm", "matplotlib", "numba", "openpyxl", "sklearn"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit houses.csv", "Missing option '--target'"),
        ("fit absent.csv --target price", "absent.csv: No such file"),
        ("show houses.csv", "not a pathstack model file"),
    ],
)
def test_error_is_one_line(cli, houses, line, message):
    (error,) = cli(*line.split(), status=2).err.splitlines()
    assert message in error


@pytest.mark.parametrize(
    ("platform", "error", "expected"),
    [
        ("linux", BrokenPipeError(), True),
        ("linux", OSError(errno.EINVAL, "Invalid argument"), False),
        ("win32", OSError(errno.EINVAL, "Invalid argument"), True),
        ("win32", OSError(errno.EINVAL, "Invalid argument", "a?.csv"), False),
    ],
)
def test_closed_pipe_is_recognized_on_each_platform(monkeypatch, platform, error, expected):
    monkeypatch.setattr(sys, "platform", platform)
    assert main._is_closed_pipe(error) == expected

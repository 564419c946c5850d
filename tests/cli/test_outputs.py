import os
import sys
from pathlib import Path

import numpy as np

import pathstack as ps
from pathstack.cli.main import run
from pathstack.cli.outputs import open_output


def test_dash_sends_the_model_to_standard_output(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("x,y\n" + "".join(f"{row},{2 * row}\n" for row in range(30)))
    assert run(["fit", "data.csv", "--target", "y", "--model", "linear", "-o", "-"]) == 0
    assert os.listdir() == ["data.csv"]
    Path("model").write_bytes(capsysbinary.readouterr().out)
    np.testing.assert_allclose(ps.load("model").coef_, [2], atol=1e-6)


def test_terminal_gets_no_control_characters(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with open_output("-") as stream:
        stream.write(b"a\x1b[2J\n")
    assert capsys.readouterr().out == "a\\x1b[2J\n"

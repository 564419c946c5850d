"""The manual's examples run, in the order in which each page gives them."""

import inspect
import re
import shlex
import shutil

import matplotlib.pyplot as plt
import pytest
import typer
from support import ROOT, make_mixed_table

import pathstack as ps
from pathstack.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def write_example_files(directory):
    shutil.copytree(ROOT / "examples", directory / "examples")
    X, y = make_mixed_table()
    sales = X.assign(price=y, town=X["town"].fillna("Fir"))
    sales.to_csv(directory / "sales.csv", index=False)
    (directory / "sales").mkdir()
    sales.to_parquet(directory / "sales" / "part-0.parquet")
    predictions = y.to_frame().assign(a=y + X["size"], b=y + X["new"])
    predictions.to_csv(directory / "oof.csv", index=False)
    predictions[["a", "b"]].to_csv(directory / "test-predictions.csv", index=False)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, cli, tmp_path, request):
    write_example_files(tmp_path)
    names, n_run = {"__name__": "__main__"}, 0
    for language, code in BLOCK.findall(page.read_text()):
        if "tcp://" in code:  # the reader's cluster becomes the tests' own
            address = request.getfixturevalue("client").scheduler.address
            code = re.sub(r"tcp://[\w.:]+", address, code)
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            n_run += 1
        for line in re.findall(r"(?:^|/)pathstack (.*)", code, re.M) if language == "sh" else ():
            cli(*shlex.split(line))
            n_run += 1
    plt.close("all")
    assert n_run or page.name in ("benchmarks.md", "speed.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"\W+", "-", text.lower()).strip("-") for text in headings]


def test_the_reference_names_every_option():
    reference = (ROOT / "docs" / "reference.md").read_text()
    for name in ps.__all__:
        for word in (name, *inspect.signature(getattr(ps, name)).parameters):
            assert re.search(rf"\b{word}\b", reference), (name, word)
    reference = (ROOT / "docs" / "command-line.md").read_text()
    for command in typer.main.get_command(app).commands.values():
        for option in command.params:
            flags = [flag for flag in option.opts + option.secondary_opts if flag[0] == "-"]
            assert not flags or any(f"`{flag}`" in reference for flag in flags), flags

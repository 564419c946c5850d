"""The examples in the public docstrings run, given a small table `X` and a target `y`."""

import doctest
import pkgutil
from importlib import import_module

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import pathstack as ps
from pathstack import estimators

MODULES = [
    *(module.name for module in pkgutil.iter_modules(estimators.__path__, "pathstack.estimators.")),
    "pathstack.persistence.estimators",
]
EXAMPLES = [
    test
    for name in MODULES
    for test in doctest.DocTestFinder().find(import_module(name))
    if test.examples
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example_runs(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"area": rng.uniform(50, 150, 100), "town": rng.choice(["Ash", "Elm"], 100)})
    y = 2 * X["area"] + 10 * (X["town"] == "Elm") + rng.normal(0, 5, 100)
    example.globs = {"np": np, "ps": ps, "X": X, "y": y}
    result = doctest.DocTestRunner().run(example)
    plt.close("all")
    assert result.failed == 0

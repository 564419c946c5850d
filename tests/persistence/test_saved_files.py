"""The files of format 2, which are never regenerated, predict as they did when they were saved."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathstack as ps
from pathstack.persistence.records.intervals import ERROR_DISTRIBUTIONS
from pathstack.persistence.records.losses import LOSSES
from pathstack.persistence.records.models import MODELS

DIRECTORY = Path(__file__).parents[1] / "saved" / "format-2"
ROWS = pd.read_csv(DIRECTORY / "rows.csv")
FILES = sorted(DIRECTORY.glob("*.pathstack"))

pytestmark = pytest.mark.filterwarnings("ignore:Unlike the training rows")
for_each_file = pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)


def predict_rows(model):
    if hasattr(model, "predict_proba"):
        return pd.DataFrame(model.predict_proba(ROWS), columns=map(str, model.classes_))
    options = {"exposure": 1.5} if model.stack_.uses_exposure else {}
    outputs = [model.predict(ROWS, **options), model.predict_interval(ROWS, **options)]
    return pd.DataFrame(np.column_stack(outputs), columns=["prediction", "lower", "upper"])


@for_each_file
def test_predictions_are_unchanged_also_after_saving_again(file, tmp_path):
    expected = pd.read_csv(file.with_suffix(".csv"))
    tolerance = 1e-5 if "stack" in file.stem else 1e-9  # networks and kernels use float32
    ps.save(ps.load(file), tmp_path / "copy")
    for path in (file, tmp_path / "copy"):
        actual = predict_rows(ps.load(path))
        pd.testing.assert_frame_equal(actual, expected, rtol=tolerance, atol=tolerance)


@for_each_file
def test_summary_and_contributions_are_available(file):
    model = ps.load(file)
    assert "240 rows" in str(model.summary())
    totals = model.predict_contributions(ROWS).sum(axis=1)
    np.testing.assert_allclose(totals, model.stack_.predict_raw(ROWS).sum(axis=1), atol=1e-5)


def test_files_contain_every_record_type():
    documents = (zipfile.Path(file, "model.json").read_text() for file in FILES)
    tags = {tag for text in documents for tag in re.findall(r'"type":\s*"(\w+)"', text)}
    assert tags == {*MODELS, *LOSSES, *ERROR_DISTRIBUTIONS}

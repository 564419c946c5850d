"""The specification in code against the records that it saves, and against the manual."""

import dataclasses
import importlib
import pkgutil

import pytest
from support import ROOT

from pathstack.persistence import records
from pathstack.persistence.records.intervals import ERROR_DISTRIBUTIONS
from pathstack.persistence.records.losses import LOSSES
from pathstack.persistence.records.models import MODELS
from pathstack.persistence.serialization import Record

MODULES = [
    importlib.import_module(f"{records.__name__}.{module.name}")
    for module in pkgutil.iter_modules(records.__path__)
]
TAGGED = {**MODELS, **LOSSES, **ERROR_DISTRIBUTIONS}
RECORDS = {
    value.record_type.__name__: value
    for namespace in (*map(vars, MODULES), TAGGED)
    for value in namespace.values()
    if isinstance(value, Record)
}
# Attributes that matter only during a fit, or that make a model impossible to save.
UNSAVED = {"category_row_counts", "is_opaque", "smoothing"}
MANUAL = (ROOT / "docs" / "format.md").read_text()


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_every_attribute_is_saved_and_documented(record):
    attributes = {field.name for field in dataclasses.fields(record.record_type) if field.init}
    assert {field.attribute_name for field in record.fields} == attributes - UNSAVED
    assert [field.key for field in record.fields if f"`{field.key}`" not in MANUAL] == []


def test_every_type_is_documented():
    assert [tag for tag in TAGGED if f"`{tag}`" not in MANUAL] == []

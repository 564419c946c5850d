from pathlib import Path

import pathstack as ps
from pathstack.models.sum import SumModel

DIRECTORY = Path(__file__).parents[1] / "saved" / "format-2"


def test_description_counts_the_parts_of_one_type_together():
    model = ps.load(DIRECTORY / "stack-classifier.pathstack").stack_.model
    assert model.describe_size() == (
        "140 boosted trees + a linear model in 9 features + 2 neural networks"
    )
    assert SumModel(model.intercept, 3 * model.parts).describe_size() == (
        "420 boosted trees + 3 linear models + 6 neural networks"
    )

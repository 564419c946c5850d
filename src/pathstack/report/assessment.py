"""`Assessment`: the result of `assess`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pathstack.losses.base import Loss
from pathstack.losses.squared_error import SquaredError
from pathstack.report.blocks import TextBlock
from pathstack.report.document import Document, to_json_value
from pathstack.report.evaluation import Evaluation
from pathstack.report.measures import get_constant_name
from pathstack.report.sections.accuracy import build_accuracy, build_comparison, build_title
from pathstack.results import Reference, Scores, Validation


@dataclass(frozen=True, repr=False)
class Assessment(Document):
    """A stack's accuracy under nested cross-validation.

    Attributes
    ----------
    scores : Scores
        The mean losses `stack`, `best` and `base`, and the half-widths `stack_vs_best` and
        `stack_vs_base` of paired 95% intervals for their differences.
    metrics : mapping
        The other measures that suit `loss`, such as "mae" or "auc".
    reference : Reference or None
        The error of the model that would otherwise have been picked, which `reference_name`
        names. None if that is the best single member.

    Examples
    --------
    >>> print(pathstack.assess(pathstack.StackedTreeRegressor(), X, y))  # doctest: +SKIP
    """

    title: str
    target: str
    n_rows: int
    scores: Scores
    loss: Loss = field(default_factory=SquaredError)
    metrics: Mapping[str, float] = field(default_factory=dict)
    reference: Reference | None = None
    reference_name: str = ""
    validation: Validation | None = None

    def summary(self) -> Assessment:
        return self

    def to_dict(self) -> dict[str, Any]:
        """Return the same content as JSON values. An unknown number is None."""
        header = {"title": self.title, "target": self.target, "rows": self.n_rows}
        return dict(to_json_value(header | self._export_evaluation()))

    def _get_evaluation(self) -> Evaluation:
        return Evaluation(
            self.loss, self.scores, self.metrics, self.reference, self.reference_name,
            self.validation, get_constant_name(self.loss),
        )  # fmt: skip

    def _build_blocks(self) -> list[TextBlock]:
        evaluation = self._get_evaluation()
        title = build_title(self.title, self.target, self.n_rows)
        return [title, *build_accuracy(evaluation), *build_comparison(evaluation)]

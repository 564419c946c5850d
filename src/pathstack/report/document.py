"""What summaries and assessments share: printing, display in a notebook, and JSON values."""

import math
from abc import ABC, abstractmethod
from dataclasses import asdict
from typing import Any

from pathstack.report.blocks import TextBlock, render_html, render_text
from pathstack.report.evaluation import Evaluation
from pathstack.report.verdict import format_verdict


class Document(ABC):
    """Prints as text, and shows as HTML in a notebook. `phrase in document` ignores line breaks."""

    @abstractmethod
    def _get_evaluation(self) -> Evaluation: ...

    @abstractmethod
    def _build_blocks(self) -> list[TextBlock]: ...

    @property
    def verdict(self) -> str:
        """How the stack compares with the model that would otherwise have been picked."""
        return format_verdict(self._get_evaluation())

    def __repr__(self) -> str:
        return render_text(self._build_blocks())

    def __contains__(self, phrase: str) -> bool:
        return " ".join(phrase.split()) in " ".join(repr(self).split())

    def _repr_html_(self) -> str:
        return render_html("fragment.jinja", self._build_blocks())

    def _export_evaluation(self) -> dict[str, Any]:
        evaluation = self._get_evaluation()
        scores, reference, validation = (
            evaluation.scores,
            evaluation.reference,
            evaluation.validation,
        )
        return {
            "loss": evaluation.loss.name,
            "metrics": evaluation.compute_measures(),
            "method": scores.method,
            "validation": validation and asdict(validation),
            "verdict": self.verdict,
            "reference": reference
            and {
                "name": evaluation.reference_name,
                "error": reference.error,
                "margin": reference.margin,
            },
            "errors": {"stack": scores.stack, "best_single": scores.best, "base": scores.base},
            "margins": {"best_single": scores.stack_vs_best, "base": scores.stack_vs_base},
        }


def to_json_value(value: Any) -> Any:
    """Return `value` with lists for tuples, and None for NaN and infinity."""
    match value:
        case dict():
            return {key: to_json_value(item) for key, item in value.items()}
        case list() | tuple():
            return [to_json_value(item) for item in value]
        case float():
            return float(value) if math.isfinite(value) else None
    return value

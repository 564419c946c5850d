import pytest
from fixed_stacks import TABLE, make_classifier, make_linear, make_stack

from pathstack.report.plots import plot_stack


def test_the_beeswarm_has_a_point_per_row():
    ax = plot_stack(make_stack(make_linear()), "contributions", X=TABLE)
    assert ax.get_yticklabels()[0].get_text() == "rooms"
    assert ax.collections[0].get_offsets()[:, 0].tolist() == [-1, -0.5, 0, 1.5]


@pytest.mark.parametrize(("target_class", "sign"), [("yes", 1), ("no", -1)])
def test_the_waterfall_of_one_row_ends_at_the_raw_prediction(target_class, sign):
    stack = make_classifier(make_linear())
    ax = plot_stack(stack, "contributions", X=TABLE[:1], most=1, target_class=target_class)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["bias", "rooms = 0", "2 more", "prediction"]
    assert float(ax.texts[-1].get_text()) == pytest.approx(sign * stack.predict_raw(TABLE)[0, 0])
    assert ax.get_xlabel() == f"Log odds of sold = {target_class}"

import numpy as np
import pytest
from fixed_stacks import TABLE, make_classifier, make_linear, make_stack

from pathstack.report.plots import plot_stack


def test_each_feature_has_a_panel():
    ax = plot_stack(make_stack(make_linear()), "partial_dependence", X=TABLE, features=["fuel", 0])
    fuel, rooms = ax.figure.axes
    assert [label.get_text() for label in fuel.get_xticklabels()] == ["gas", "oil", "wood"]
    x, y = rooms.lines[0].get_data()
    np.testing.assert_allclose(np.diff(y) / np.diff(x), 0.5)


def test_each_class_has_a_curve():
    stack = make_classifier(make_linear([0.1, 0.3, -0.4]), "abc")
    ax = plot_stack(stack, "partial_dependence", features="rooms")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b", "c"]
    np.testing.assert_allclose(sum(line.get_ydata() for line in ax.lines), 1)


def test_a_column_without_values_is_an_error_only_if_it_was_requested():
    stack, table = make_stack(make_linear()), TABLE.assign(area=np.nan)
    *others, area = plot_stack(stack, "partial_dependence", X=table).figure.axes
    assert [len(panel.lines) for panel in others] == [1, 1]
    assert [text.get_text() for text in area.texts] == ["Missing in every row"]
    with pytest.raises(ValueError, match="'area' is missing in every row"):
        plot_stack(stack, "partial_dependence", X=table, features="area")

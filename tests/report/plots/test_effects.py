import pytest
from fixed_stacks import make_classifier, make_linear, make_stack

from pathstack.report.plots import plot_stack


def test_each_coefficient_bar_is_labelled_with_its_own_length():
    ax = plot_stack(make_stack(make_linear()), "coefficients")
    names = [label.get_text() for label in ax.get_yticklabels()]
    lengths = [bar.get_width() for bar in ax.patches]
    assert dict(zip(names, lengths)) == pytest.approx(
        {
            "fuel: wood vs gas": 1.5,
            "rooms: +2": 1.0,
            "fuel: oil vs gas": 0.75,
            "area: +20": 0.4,
            "area: (missing) vs mean": -0.25,
        }
    )
    assert [float(text.get_text()) for text in ax.texts] == pytest.approx(lengths)
    assert ax.get_xlabel() == "Change in predicted price"


def test_a_classifier_shows_odds_ratios():
    ax = plot_stack(make_classifier(make_linear()), "coefficients", most=2)
    assert [text.get_text() for text in ax.texts] == ["4.48", "2.72"]
    assert ax.get_xlabel() == "Odds ratio for sold = yes (log scale)"


def test_importances_are_sorted():
    ax = plot_stack(make_stack(make_linear()), "importance", most=2)
    assert [text.get_text() for text in ax.texts] == ["65.8%", "23.7%"]


def test_a_reference_that_is_not_a_mapping_is_refused():
    with pytest.raises(TypeError, match="reference must map column names to categories"):
        plot_stack(make_stack(make_linear()), "coefficients", reference="gas")

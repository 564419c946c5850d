import pytest
from fixed_stacks import make_stack, make_tree
from matplotlib import pyplot

from pathstack.report.plots import plot_stack


def test_only_the_given_axes_are_changed():
    ax, other = pyplot.subplots(1, 2)[1]
    other.set_title("$x^2$")
    assert plot_stack(make_stack(make_tree()), "path", ax) is ax
    assert other.title.get_parse_math()
    assert not ax.yaxis.label.get_parse_math()


@pytest.mark.parametrize(
    ("kind", "options", "error", "message"),
    [
        ("pie", {}, ValueError, "kind must be one of"),
        ("members", {"most": 0}, ValueError, "most must be"),
        ("tree", {"most": 3}, TypeError, "no option 'most'. Its options are: 'depth'"),
        ("calibration", {}, ValueError, "Only a classifier"),
        ("partial_dependence", {"features": "room"}, ValueError, "Did you mean 'rooms'"),
        ("contributions", {"target_class": 1}, ValueError, "classifiers only"),
    ],
)
def test_invalid_options_are_refused(kind, options, error, message):
    with pytest.raises(error, match=message):
        plot_stack(make_stack(make_tree()), kind, **options)

from fixed_stacks import make_classifier, make_tree

from pathstack.report.plots import plot_stack


def test_calibration_plots_observed_against_predicted():
    ax = plot_stack(make_classifier(make_tree()), "calibration")
    assert ax.lines[1].get_xydata().tolist() == [[0.2, 0.25], [0.8, 0.75]]


def test_confusion_has_the_actual_classes_in_rows():
    ax = plot_stack(make_classifier(make_tree()), "confusion")
    assert {text.get_position(): text.get_text() for text in ax.texts}[0, 1] == "11"

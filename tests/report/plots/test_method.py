from fixed_stacks import make_classifier, make_stack, make_tree

from pathstack.report.plots import plot_stack


def test_shrinkage_shows_the_multipliers_of_the_chosen_path():
    ax = plot_stack(make_stack(make_tree()), "shrinkage", path="pruned")
    assert [patch.get_data().values.tolist() for patch in ax.patches] == [[0.25, 0], [1, 1]]


def test_members_are_sorted_by_error():
    ax = plot_stack(make_stack(make_tree()), "members", most=2)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["shrunk: strong", "pruned: 2 leaves"]


def test_the_error_axis_names_the_loss():
    assert plot_stack(make_stack(make_tree()), "path").get_ylabel() == "Root mean squared error"
    assert plot_stack(make_classifier(make_tree()), "path").get_ylabel() == "Log loss"

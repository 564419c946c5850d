from itertools import combinations, product

import numpy as np
import pandas as pd
from fixed_stacks import make_classifier, make_stack, make_tree

import pathstack as ps
from pathstack.report.plots import plot_stack


def get_texts(ax):
    return [text.get_text() for text in ax.texts]


def assert_legible_on_a_page(ax):
    ax.figure.draw_without_rendering()
    extents = [text.get_window_extent() for text in ax.texts]
    assert not any(first.overlaps(second) for first, second in combinations(extents, 2))
    assert all(ax.figure.bbox.count_contains(extent.corners()) == 4 for extent in extents)
    page_scale = min(6.5 / ax.figure.get_figwidth(), 1)
    assert page_scale * ax.texts[0].get_fontsize() >= 6


def test_branch_labels_and_caption():
    texts = get_texts(plot_stack(make_stack(make_tree()), "tree"))
    assert {"= 0", "≥ 3", "≤ 80.25", "> 80.25\nor missing", "oil, wood"} <= set(texts)
    assert sum("missing" in text for text in texts) == 1
    assert "shrunk" in texts[-1]


def test_depth_truncates_the_tree():
    ax = plot_stack(make_stack(make_tree()), "tree", depth=1)
    assert ax.get_title().endswith("drawn to depth 1")
    assert "11.50\nn=80\n4 leaves" in get_texts(ax)


def test_a_classifier_shows_the_class_and_the_probability():
    assert get_texts(plot_stack(make_classifier(make_tree(0.1)), "tree"))[0] == "yes\n0.72\nn=100"


def test_a_balanced_tree_of_16_leaves_is_drawn_whole():
    X = np.repeat(list(product([1000.25, 2000.0], repeat=4)), 20, axis=0)
    y = X @ [160, 80, 40, 20] + np.random.default_rng(0).normal(size=len(X))
    ax = plot_stack(ps.StackedTreeRegressor(max_leaf_nodes=16).fit(X, y).stack_, "tree")
    assert sum(text.endswith("n=20") for text in get_texts(ax)) == 16
    assert_legible_on_a_page(ax)


def test_long_category_lists_are_complete():
    codes = np.arange(800) % 40
    X = pd.DataFrame({"town": [f"town{code:02}" for code in codes]})
    y = 10 * (codes % 2) + np.random.default_rng(0).normal(size=len(X))
    ax = plot_stack(ps.StackedTreeRegressor(max_leaf_nodes=2).fit(X, y).stack_, "tree")
    assert all(town in " ".join(get_texts(ax)) for town in X["town"])
    assert_legible_on_a_page(ax)

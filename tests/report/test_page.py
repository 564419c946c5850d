import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from fixed_stacks import TABLE, make_classifier, make_stack, make_tree
from support import ROOT, SPECIAL_TEXT, make_numeric_table, make_special_text_table

import pathstack as ps
from pathstack.report.page import render_page


def extract_image_texts(page):
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    return ["".join(ElementTree.fromstring(base64.b64decode(each)).itertext()) for each in images]


def extract_tags(page):
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.feed(page)
    return tags


def test_the_report_is_self_contained_and_ordered_from_accuracy_to_method():
    page = render_page(make_stack(make_tree()), ["Read as UTF-8."], TABLE)
    headings = [
        "RMSE 2",
        "pruned tree",
        "<h2>Tree",
        "Partial dependence",
        "Read as UTF-8.",
        "How the stack was made",
    ]
    positions = [page.index(text) for text in headings]
    assert positions == sorted(positions)
    assert len(extract_image_texts(page)) == 8
    assert not {"script", "link"} & extract_tags(page)
    assert "http" not in page.replace("http-equiv", "")


def test_a_classifier_has_calibration_and_confusion_plots():
    stack = make_classifier(make_tree(0.1))
    calibration, confusion, *_ = extract_image_texts(render_page(stack, []))
    assert "Observed frequency" in calibration
    assert "Actual sold" in confusion


def test_a_constant_model_has_a_report(tmp_path):
    model = ps.StackedTreeRegressor().fit(make_numeric_table(20)[0], np.ones(20))
    model.summary().write_report(tmp_path / "report.html")
    assert "No member helps" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_file_of_format_1_has_a_report():
    stack = ps.load(ROOT / "tests/saved/format-1/stack.pathstack").stack_
    assert any("Share of the" in text for text in extract_image_texts(render_page(stack, [])))


@pytest.mark.parametrize("estimator", [ps.StackedTreeRegressor, ps.StackedLinearRegressor])
def test_user_text_stays_text(estimator):
    model = estimator().fit(*make_special_text_table())
    page = render_page(model.stack_, [SPECIAL_TEXT[2]])
    assert "script" not in extract_tags(page) | extract_tags(model.summary()._repr_html_())
    assert "&lt;script&gt;" in page
    assert sum("$x$" in text for text in extract_image_texts(page)) >= 3
    assert "\x1b" not in page + str(model.summary())

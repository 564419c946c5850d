import hashlib
import json
import pickle
import zipfile
import zlib

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from support import ESTIMATORS, make_mixed_table, make_numeric_table

import pathstack as ps


def rewrite_archive(path, edit, *, update_checksum=True):
    """Change a model file as `edit(document, entries)` does, and perhaps update its checksums."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(entries["model.json"])
    edit(document, entries)
    entries["model.json"] = json.dumps(document).encode()
    if update_checksum:
        entries["model.sha256"] = hashlib.sha256(entries["model.json"]).hexdigest()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


@pytest.fixture
def path(tmp_path):
    ps.save(ps.StackedTreeRegressor().fit(*make_mixed_table()), tmp_path / "m.pathstack")
    return tmp_path / "m.pathstack"


def test_save_then_load_is_exact(fitted, tmp_path):
    ps.save(fitted, tmp_path / "a")
    loaded, X = ps.load(tmp_path / "a"), make_mixed_table(seed=1)[0]
    np.testing.assert_array_equal(loaded.predict(X), fitted.predict(X))
    np.testing.assert_array_equal(loaded.best_.predict(X), fitted.best_.predict(X))
    np.testing.assert_array_equal(loaded.predict_interval(X), fitted.predict_interval(X))
    assert (str(loaded.summary()), loaded.get_params()) == (
        str(fitted.summary()),
        fitted.get_params(),
    )
    ps.save(loaded, tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_options_that_json_lacks_do_not_stop_a_save(tmp_path):
    inner = ps.StackedLinearRegressor(terms={"pair": np.array([0, 1])}, force=range(3, 4))
    model = ps.StackedRegressor([("l", inner)], cv=KFold(3), random_state=np.random.RandomState(0))
    ps.save(model.fit(*make_numeric_table()), tmp_path / "m")
    options = ps.load(tmp_path / "m").get_params()
    assert (options["l__terms"], options["l__force"]) == ({"pair": [0, 1]}, [3])
    assert options["cv"] == "<KFold, not saved>"


def test_an_option_with_numpy_integer_keys_is_saved(tmp_path):
    X, y = make_numeric_table()
    model = ps.StackedLinearRegressor(path="ordered", terms={np.int64(7): [0, 1]})
    ps.save(model.fit(X, y), tmp_path / "m")
    assert ps.load(tmp_path / "m").terms == {"7": [0, 1]}


@pytest.mark.parametrize("dtype", ["datetime64[D]", "datetime64[ns]"])
def test_date_labels_are_refused(tmp_path, dtype):
    X, y = make_numeric_table()
    labels = np.where(y > np.median(y), "2020-01-01", "2021-01-01").astype(dtype)
    model = ps.StackedLinearClassifier(path="ridge").fit(X, labels)
    with pytest.raises(ValueError, match="class labels have dtype datetime64"):
        ps.save(model, tmp_path / "m")


def test_an_external_member_is_refused_by_name_and_the_old_file_kept(path):
    before = path.read_bytes()
    with pytest.raises(ValueError, match="Member 'mine' is a Ridge"):
        ps.save(ps.StackedRegressor([("mine", Ridge())]).fit(*make_numeric_table()), path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["tree", "linear", "forest"])
def test_a_fitted_model_holds_no_training_rows(name):
    X, y = make_numeric_table()
    pickled = pickle.dumps(ESTIMATORS[name]().fit(X, y))
    assert not any(values.tobytes() in pickled for values in (X[5, :2], X[5:7, 0], y[5:7]))


def test_truncated_and_unrelated_files_are_refused(path):
    whole = path.read_bytes()
    flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    for content in (b"", whole[: len(whole) // 2], whole[:-5], flipped, pickle.dumps(Ridge())):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="truncated or edited"):
            ps.load(path)


def test_an_edited_file_is_refused(path):
    rewrite_archive(
        path,
        lambda document, _: document["stack"].update(target_name="other"),
        update_checksum=False,
    )
    with pytest.raises(ValueError, match="checksum"):
        ps.load(path)


def test_a_newer_file_is_refused(path):
    rewrite_archive(path, lambda document, _: document.update(format=3))
    with pytest.raises(ValueError, match="newer pathstack"):
        ps.load(path)


@pytest.mark.parametrize("field", ["left", "feature", "category_offset", "roots"])
@pytest.mark.parametrize("value", [-7, 10**6])
def test_arrays_that_would_make_a_kernel_read_out_of_bounds_are_refused(path, field, value):
    def apply_edit(document, entries):
        reference = document["stack"]["model"][field]
        entries[reference["array"]] = np.full(reference["shape"], value, "<i4").tobytes()
        reference["crc32"] = zlib.crc32(entries[reference["array"]])

    rewrite_archive(path, apply_edit)
    with pytest.raises(ValueError, match="inconsistent"):
        ps.load(path)


def test_a_file_cannot_name_a_class_to_run(path):
    rewrite_archive(path, lambda document, _: document["estimator"].update({"class": "os.system"}))
    with pytest.raises(ValueError, match="truncated or edited"):
        ps.load(path)

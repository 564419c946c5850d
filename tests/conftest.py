import matplotlib
import pytest
from support import ESTIMATORS, make_mixed_table

matplotlib.use("Agg")


@pytest.fixture(params=ESTIMATORS)
def make_estimator(request):
    """Each estimator's constructor in turn."""
    return ESTIMATORS[request.param]


@pytest.fixture(params=["tree", "linear", "forest", "stack"])
def make_cv_estimator(request):
    """The constructors of those that use folds."""
    return ESTIMATORS[request.param]


@pytest.fixture(scope="session", params=ESTIMATORS)
def fitted(request):
    """Each estimator, fitted on `make_mixed_table()`. Tests must not change it."""
    return ESTIMATORS[request.param]().fit(*make_mixed_table())


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster) as connection,
    ):
        yield connection


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command line in a temporary directory, and returns its status, output and messages."""
    from types import SimpleNamespace

    from pathstack.cli.main import run

    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        capsys.readouterr()
        exit_status = run([str(each) for each in arguments])
        out, err = capsys.readouterr()
        assert exit_status == status, err
        if status:
            assert out == ""
            assert err.splitlines()[-1].startswith("Error: ")
        return SimpleNamespace(out=out, err=err)

    return run_command

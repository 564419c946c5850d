import gc

import dask
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def restore_scheduler():
    """A `Client` that fails to connect leaves Dask's global `scheduler` option set."""
    with dask.config.set(scheduler=dask.config.get("scheduler", None)):
        yield
        gc.collect()  # its finalizer also writes the option, so it must not run in a later test


def test_cluster_gives_the_local_results(run_line, large_table, client, read_table, read_error):
    option = f"--scheduler {client.scheduler.address}"
    local = run_line("fit parts --target price --model linear -o local")
    remote = run_line(f"fit parts --target price --model linear -o remote {option}")
    assert remote.err.replace("remote", "local") == local.err
    result = read_table(f"predict remote parts --keep price {option}")
    pd.testing.assert_frame_equal(result, read_table("predict local parts --keep price"))
    np.testing.assert_array_equal(result["price"], large_table["price"])

    with open("parts/2.csv", "a") as file:
        file.write("tall,1,Elm,2021-01-01,True,1\n")
    for line in ("fit parts --target price --model linear -o new", "predict remote parts -o out"):
        assert "2.csv, line 1002" in read_error(f"{line} {option}")
        assert "1 invalid cell of 'size'" in run_line(f"{line} {option} --invalid-as-missing").err


def test_cluster_cannot_read_standard_input(read_error):
    assert "standard input" in read_error("fit - --target price --scheduler unused")


@pytest.mark.usefixtures("restore_scheduler")
def test_malformed_address_names_the_option(houses, read_error):
    line = "fit houses.csv --target price --scheduler 127.0.0.1:port"
    assert "--scheduler takes tcp://HOST:PORT" in read_error(line)

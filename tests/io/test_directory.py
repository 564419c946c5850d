import sys
from pathlib import Path

import pytest

from pathstack.io.directory import list_files, parse_partition_keys


def create_files(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def test_every_entry_is_listed_as_read_or_skipped():
    tables = ["data/part-2.csv", "data/part-10.PARQUET", "data/z/a.xls"]
    others = ["data/.old.csv", "data/_SUCCESS", "data/notes.txt", "data/~$a.xlsx"]
    create_files(*tables, *others)
    listing = list_files("data")
    assert list(map(Path, listing.files)) == list(map(Path, tables))
    assert list(map(Path, listing.skipped)) == list(map(Path, others))


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege")
def test_symbolic_links_are_followed_once():
    create_files("data/a.csv", "archive/b.csv")
    links = {"broken.csv": "absent", "latest.csv": "a.csv", "linked": "../archive", "loop": "."}
    for name, target in links.items():
        Path("data", name).symlink_to(target)
    listing = list_files("data")
    assert listing.files == ["data/a.csv", "data/linked/b.csv"]
    assert listing.skipped == ["data/broken.csv", "data/latest.csv", "data/loop"]


def test_partition_keys_are_decoded():
    file = "a=0/town=Elm%20Park/plain/year=__HIVE_DEFAULT_PARTITION__/0.parquet"
    assert parse_partition_keys(file, "a=0") == {"town": "Elm Park", "year": None}

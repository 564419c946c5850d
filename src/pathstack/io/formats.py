"""The file name extensions of each format."""

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".gz", *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES)


def is_parquet_name(file: str) -> bool:
    return file.lower().endswith(PARQUET_SUFFIXES)

"""Reading and writing tables: delimited text, Parquet and workbooks."""

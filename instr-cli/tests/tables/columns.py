"""Lists the columns of the tables in run.parquet, and checks that three readers agree on the rows."""

from pathlib import Path

import duckdb
import pandas as pd
import polars as pl

for table in sorted(Path("run.parquet").iterdir()):
    relation = duckdb.read_parquet(f"{table}/*.parquet")
    rows = relation.fetchall()
    assert pl.read_parquet(table).rows() == rows, table
    frame = pd.read_parquet(table, dtype_backend="pyarrow")
    cells = frame.itertuples(index=False)
    assert [tuple(None if cell is pd.NA else cell for cell in row) for row in cells] == rows, table
    for name, kind in zip(relation.columns, relation.types, strict=True):
        print(table.name, name, kind)

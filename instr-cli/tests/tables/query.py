"""Prints the rows of each SQL query that is given as an argument."""

import sys

import duckdb

for query in sys.argv[1:]:
    print(duckdb.execute(query).fetchall())

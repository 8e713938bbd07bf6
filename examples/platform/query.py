"""Crawl the demo shop, and query it with DuckDB and Polars: python query.py [BASE_URL]"""

import sys
from pathlib import Path

import duckdb
import polars

import fyke

base = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"
books = fyke.run(Path(__file__).with_name("books.yaml"), {"base": base}).to_arrow()

# DuckDB finds the Arrow table by its variable's name.
print("cheapest:", duckdb.sql("SELECT title FROM books ORDER BY price.amount").fetchall()[0])

# The job's outputs keep a Parquet file for each run, and the latest values in a Delta table.
print("rows of all runs:", duckdb.sql("SELECT count(*) FROM 'lake/books/*.parquet'").fetchall()[0])
latest = polars.read_delta("lake/books.delta")
print("books now:", latest.height, "worth", latest["price"].struct.field("amount").sum())

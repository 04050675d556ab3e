"""For each NAME.parquet among the arguments: reads it with pyarrow and with DuckDB, compares it with
NAME.json, and prints its rows, row groups and column types. With `--sql QUERY`, prints DuckDB's answer."""

import json
import math
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

duckdb, parquet = import_module("duckdb"), import_module("pyarrow.parquet")


def as_in_json(row: dict[str, Any]) -> dict[str, Any]:
    row = dict(row)
    if (whole := row.pop("value_integer", None)) is not None:
        assert row["value"] == float(whole), row
        row["value"] = int(whole)
    return {name: None if isinstance(cell, float) and not math.isfinite(cell) else cell for name, cell in row.items()}


def typed(rows: list[dict[str, Any]]) -> list[list[tuple[str, type, Any]]]:
    return [[(name, type(cell), cell) for name, cell in row.items()] for row in rows]


def check(path: Path) -> None:
    wanted = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    file = parquet.ParquetFile(path)
    answer = duckdb.read_parquet(str(path))
    by_duckdb = [dict(zip(answer.columns, row)) for row in answer.fetchall()]
    for rows in (file.read().to_pylist(), by_duckdb):
        assert len(rows) == len(wanted), (path, len(rows), len(wanted))
        for found, expected in zip(typed([as_in_json(row) for row in rows]), typed(wanted)):
            assert found == expected, (path, found, expected)
    print(path.stem, len(wanted), *(f"{field.name}:{field.type}" for field in file.schema_arrow))


if sys.argv[1] == "--sql":
    print(duckdb.sql(sys.argv[2]).fetchall())
else:
    for name in sys.argv[1:]:
        check(Path(name))

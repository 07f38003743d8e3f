"""What a job writes: its results as JSON, and as CSV."""

from __future__ import annotations

import csv
import io
import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import paulium as pm
from paulium.jobs.calls import Call
from paulium.jobs.job import Job
from paulium.jobs.outputs import sha256

_RESULTS_VERSION = 1
_SCALARS = ("value", "uncertainty", "settled", "converged", "energy", "variance")
_ERRORS = ("error_bound", "discarded_norm")

Results = dict[str, dict[str, Any]]


def write(job: Job, entries: dict[Call, dict[str, Any]]) -> str:
    """Puts the finished calls' files in place. Returns the JSON."""
    outputs = job.outputs
    checksums = {call: entry["checksum"] for call, entry in entries.items() if outputs.operators}
    with outputs.publishing(checksums) as (files, operators):
        runs: list[Results] = [{} for _ in job.sweep.points]
        for call, entry in entries.items():
            named = {"operator": str(files[call])} if files else {}
            runs[call.index][call.name] = (
                entry["result"] | {"qubit_order": call.qubit_order} | named
            )
        listed = {"operators": operators} if operators else {}
        if outputs.table:
            write_atomically(outputs.table.resolve(), _as_csv(job, runs))
            listed["table_sha256"] = sha256(outputs.table)
        text = _as_json(job, runs, listed)
        if outputs.results:
            write_atomically(outputs.results.resolve(), text + "\n")
    return text


def _as_json(job: Job, runs: list[Results], listed: dict[str, Any]) -> str:
    report = {
        "format_version": _RESULTS_VERSION,
        "paulium_version": pm.__version__,
        "job": job.source,
        "sha256": {str(path): digest for path, digest in job.inputs.sha256.items()},
    }
    points = [{"sweep": at, "results": r} for at, r in zip(job.sweep.points, runs, strict=True)]
    results = {"runs": points} if job.sweep else {"results": runs[0]}
    return json.dumps(report | listed | results, indent=2, default=str)


def _as_csv(job: Job, runs: list[Results]) -> str:
    """A row for each point and observable, and in a series for each of its entries."""
    rows = []
    for point, results in zip(job.sweep.points, runs, strict=True):
        for name, result in results.items():
            is_series = result.get(job.task.rows) is not None
            for row in _series_rows(result, job.task.rows) if is_series else [_row(result)]:
                row = {"observable": name} | _real_columns(row)
                if "warnings" in result:
                    row["warnings"] = "; ".join(result["warnings"])
                rows.append({"sweep." * (key in row) + key: v for key, v in point.items()} | row)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(_cell, columns))
    for row in rows:
        writer.writerow(_cell(row.get(x, 0.0 if _is_implied(x, row) else None)) for x in columns)
    return text.getvalue()


def _is_implied(column: str, row: dict[str, Any]) -> bool:
    return column.endswith(" imag") and column.removesuffix(" imag") in row


def _row(result: dict[str, Any]) -> dict[str, Any]:
    row = {key: result[key] for key in _SCALARS if key in result}
    if "thresholds" in result:
        lowest = result["thresholds"].index(min(result["thresholds"]))
        row |= {key: result[key][lowest] for key in _ERRORS}
    else:
        row |= {key: result[key] for key in _ERRORS}
    row |= {f"derivative {name}": x for name, x in result.get("by_parameter", {}).items()}
    optimum = zip(result.get("parameters", []), result.get("x", []), strict=True)
    return row | {f"x {name}": x for name, x in optimum}


def _series_rows(result: dict[str, Any], field: str) -> Iterator[dict[str, Any]]:
    keys = ("times", "values", "uncertainty") if field == "times" else ("b", "a", "terms")
    in_steps = set(map(type, result.get("times", []))) == {int}
    columns = {"times": "step" if in_steps else "time", "values": "value"}
    names: list[str] = []
    seen = Counter[str]()
    for label in result.get("labels", []):
        seen[label] += 1
        names.append(f"overlap {label}" + f" ({seen[label]})" * (seen[label] > 1))
    for k in range(len(result[field])):
        row = {"n": k + 1} if field == "b" else {}
        row |= {
            columns.get(key, key): result[key][k] for key in (*keys, *_ERRORS) if result.get(key)
        }
        row |= {name: result["overlaps"][k][j] for j, name in enumerate(names)}
        yield row | {key: result[key] for key in ["settled"] if key in result}


def _real_columns(row: dict[str, Any]) -> dict[str, Any]:
    columns = {}
    for key, value in row.items():
        if isinstance(value, list):
            columns[key], columns[f"{key} imag"] = value
        else:
            columns[key] = value
    return columns


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, list | dict | bool):
        return json.dumps(value)
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + value if is_formula else value


def write_atomically(path: Path, text: str) -> None:
    partial = path.with_name(f"{path.name}.partial-{os.getpid()}")
    try:
        with partial.open("w", encoding="utf-8") as file:
            print(text, end="", file=file, flush=True)
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

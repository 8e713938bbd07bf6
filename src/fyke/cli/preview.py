"""Records and failures, laid out for a person to look over."""

import json
import shutil
from collections.abc import Sequence
from typing import Any

import orjson

from fyke.cli.progress import printable


def parse_lines(lines: bytes) -> list[dict[str, Any]]:
    return [orjson.loads(line) for line in lines.splitlines()]


def show_records(records: Sequence[dict[str, Any]], most: int) -> str:
    """One block for each of the first records, with one line for each field."""
    columns = max(60, shutil.get_terminal_size((100, 24)).columns)
    blocks = []
    for record in records[:most]:
        shown = {name: value for name, value in record.items() if name != "_table"}
        if not shown.get("_url"):
            shown.pop("_url", None)
        width = max(map(len, shown), default=0)
        lines = (
            printable(f"  {name:<{width}}  {json.dumps(value, ensure_ascii=False)[:columns]}")
            for name, value in shown.items()
        )
        blocks.append("\n".join(_cut(line, columns) for line in lines))
    if len(records) > most:
        blocks.append(f"  and {len(records) - most:,} more")
    return "\n\n".join(blocks) or "  no records"


def _cut(line: str, columns: int) -> str:
    return line if len(line) <= columns else line[: columns - 1] + "…"

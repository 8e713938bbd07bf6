"""The Markdown sink: a file for each record, with its other fields as front matter."""

import contextlib
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fyke.errors import BadInputError
from fyke.model import exact_json
from fyke.model.records import key_parts
from fyke.sinks.columns import as_text, parse
from fyke.sinks.destination import RECORD
from fyke.sinks.plan import OutputPlan
from fyke.sinks.record_stream import RecordStream
from fyke.sinks.schema import TableSchema
from fyke.sinks.spool import Spool
from fyke.sinks.staging import LocalFile, check_file, prepare_folder

_MAX_SLUG = 80
# JSON is YAML, but for these, which YAML refuses or takes for the end of a line.
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# YAML 1.1 takes 1e21 for text, and 1.0e+21 for a number.
_STRING_OR_EXPONENT = re.compile(r'"(?:[^"\\]|\\.)*"|(\d+)(\.\d+)?e\+?(-?)(\d+)')
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#]|^ *[-+=]|(?<=\d)[.)](?=\s)", re.MULTILINE)


def check(plan: OutputPlan, address: str) -> str:
    folder, _, name = address.rpartition("/")
    if RECORD in folder or name.count(RECORD) != 1:
        raise BadInputError(f"each record gets a file, so name them like pages/{RECORD}.md")
    if plan.output.changes and not all(table.key for table in plan.tables.values()):
        raise BadInputError("to find a record's file again, `changes` needs one `key`, not hidden")
    return str(check_file(address, plan.policy))


def write(plan: OutputPlan, stream: RecordStream) -> None:
    # No file is touched before the last record has come, since the run may yet be held.
    with contextlib.closing(Spool()) as spool:
        for batch in stream.batches():
            spool.add(batch)
        patterns: dict[str, Path] = {}
        seen: Counter[str] = Counter()
        for batch in spool:
            if batch.table not in patterns:
                patterns[batch.table] = check_file(plan.address_of(batch.table), plan.policy)
                prepare_folder(patterns[batch.table].parent)
            pattern, table = patterns[batch.table], plan.tables.get(batch.table, TableSchema({}))
            for record in parse(batch.jsonl, table.columns):
                stream.pause(0)
                name = file_stem(record, batch.table, table.key)
                seen[name] += 1
                name += f"-{seen[name]}" if seen[name] > 1 else ""
                path = pattern.with_name(pattern.name.replace(RECORD, name))
                if plan.output.changes and record["_change"] == "removed":
                    path.unlink(missing_ok=True)
                elif not (batch.unknown_fields and path.exists()):
                    record.pop("_before", None)
                    record.pop("_change", None)
                    if table.repeats_text and record.get("markdown"):
                        record.pop("text", None)
                    _replace(path, document(record).encode())


def _replace(path: Path, content: bytes) -> None:
    # An indexer goes by the time of a file's last change.
    if not path.is_symlink() and path.is_file() and path.read_bytes() == content:
        return
    with contextlib.closing(LocalFile(path)) as file:
        file.write(content)
        file.seal()
        file.commit()


def file_stem(record: dict[str, Any], table: str, key: Sequence[str]) -> str:
    """The key, or else the URL, in letters, digits and hyphens, and a hash to keep it unique."""
    parts = key_parts(record, key) or [record.get("_url") or record.get("url") or ""]
    text = " ".join(filter(None, as_text(parts)))
    if text.startswith(("http://", "https://")):
        text = unquote(text.partition("://")[2])
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain))[:_MAX_SLUG]
    digest = hashlib.sha256(exact_json.dumps([table, parts])).hexdigest()[:16]
    return f"{slug}-{digest}".strip("-")


def document(record: dict[str, Any]) -> str:
    """The body is the field `markdown`, or else the field `text` with its markup escaped."""
    fields, body = dict(record), ""
    if type(fields.get("markdown")) is str:
        body = fields.pop("markdown")
    elif type(fields.get("text")) is str:
        body = _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", fields.pop("text"))
    lines = [f"{_yaml_name(name)}: {_yaml(value)}\n" for name, value in fields.items()]
    return f"---\n{''.join(lines)}---\n" + (body and f"\n{body.rstrip()}\n")


def _yaml_name(name: str) -> str:
    is_value = name.lower() in ("y", "n", "yes", "no", "on", "off", "true", "false", "null")
    return name if name.isascii() and name.isidentifier() and not is_value else _yaml(name)


def _yaml(value: Any) -> str:
    text = _STRING_OR_EXPONENT.sub(
        lambda m: f"{m[1]}{m[2] or '.0'}e{m[3] or '+'}{m[4]}" if m[1] else m[0],
        exact_json.dumps(value).decode(),
    )
    return _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

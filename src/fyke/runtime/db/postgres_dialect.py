"""From the SQL that the stores write to PostgreSQL's."""

import functools
import re

# A PostgreSQL database is shared with the user's tables and with outputs, so ours are marked.
TABLE_PREFIX = "_fyke_"

_NAME = re.compile(
    r"\b(?:FROM|JOIN|INTO|UPDATE|COPY|TABLE(?: IF NOT EXISTS)?|INDEX)\s+([a-z_]+)\b(?!\()"
)
_INDEXED = re.compile(r"\bINDEX \w+ ON ")
_QUALIFIER = re.compile(r"\b([a-z_]+)\.")
_CREATED = re.compile(r"CREATE TABLE (?:IF NOT EXISTS )?(\w+)")
_TYPES = {"INTEGER": "BIGINT", "REAL": "DOUBLE PRECISION", "BLOB": "BYTEA", " WITHOUT ROWID": ""}


@functools.lru_cache(maxsize=1024)
def translate(sql: str) -> bytes:
    """The statement with prefixed names, and with psycopg's marks for parameters."""
    names = set(_NAME.findall(sql))
    sql = _NAME.sub(lambda found: found[0].removesuffix(found[1]) + TABLE_PREFIX + found[1], sql)
    sql = _INDEXED.sub(lambda found: found[0] + TABLE_PREFIX, sql)
    sql = _QUALIFIER.sub(lambda found: TABLE_PREFIX * (found[1] in names) + found[0], sql)
    return sql.replace("%", "%%").replace("IN ?*", "= ANY(?)").replace("?", "%s").encode()


def with_postgres_types(statement: str) -> str:
    return re.sub("|".join(_TYPES), lambda found: _TYPES[found[0]], statement)


def tables_created_by(sql: str) -> list[str]:
    return _CREATED.findall(sql)

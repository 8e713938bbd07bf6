"""An output, checked against its job and the operator's policy."""

import importlib
import importlib.util
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from fyke import v1
from fyke.errors import BadInputError, FykeError
from fyke.sinks.destination import STANDARD_OUTPUT, Destination, Format, parse_destination
from fyke.sinks.policy import TRUSTED, OutputPolicy
from fyke.sinks.schema import Table, tables_of
from fyke.web import secrets

if TYPE_CHECKING:
    from fyke.sinks.feed import Feed

_DATABASES = (Format.SQLITE, Format.POSTGRES)
_SINK_MODULES = {Format.SQLITE: "sqlite", Format.POSTGRES: "postgres", Format.WEBHOOK: "webhook"}
# Each format's extra, and the module that shows it is installed.
_EXTRAS = {Format.PARQUET: ("parquet", "pyarrow"), Format.POSTGRES: ("postgres", "psycopg")}


class Sink(Protocol):
    """What a sink's module has. Both functions block."""

    def check(self, plan: "Plan", address: str) -> str:
        """Refuse an address that cannot work, and give the one spelling of one that can."""

    def write(self, plan: "Plan", feed: "Feed") -> None:
        """Return when every record is durable."""


class Plan(NamedTuple):
    output: v1.Output
    destination: Destination
    # The tables that are expected. Rules that change during a run may bring others.
    tables: dict[str, Table]
    policy: OutputPolicy
    # Tables that are empty only if the run has failed.
    never_empty: frozenset[str] = frozenset()

    @property
    def sink(self) -> Sink:
        name = _SINK_MODULES.get(self.destination.format, "files")
        return importlib.import_module(f"fyke.sinks.{name}")

    def name_of(self, table: str) -> str:
        """The table's name at the destination."""
        return getattr(self.output, "as") or table

    def address_of(self, table: str) -> str:
        return self.destination.address_for(self.name_of(table))


def check_outputs(outputs: Sequence[v1.Output], job: v1.Job, policy: OutputPolicy) -> None:
    """Refuse outputs that cannot work. Nothing is written and no sink is contacted.

    For a submitted job this resolves host names, so it may block.
    """
    check_plans([plan_for(output, job, policy) for output in outputs])


def check_inputs_are_spared(
    outputs: Iterable[v1.Output], job: v1.Job, inputs: Iterable[str | Path]
) -> None:
    """Refuse an output that would replace a file that the command reads."""
    read = {os.path.realpath(path) for path in inputs if os.path.isfile(path)}  # noqa: PTH113
    for output in outputs:
        # A secret may be known only to the server.
        if secrets.names_in(output.to):
            continue
        destination = parse_destination(output.to)
        name = getattr(output, "as") or output.table
        for address in map(destination.address_for, [name] if name else tables_of(job) or [""]):
            if str(TRUSTED.local_path(address)) in read:
                raise BadInputError(
                    f"cannot write to {address}: it is an input; choose another name"
                )


def check_plans(plans: Sequence[Plan]) -> None:
    taken: dict[str, set[str]] = {}
    for plan in plans:
        try:
            with plan.destination.named_in_errors():
                _claim_places(plan, taken)
        except FykeError as error:
            raise BadInputError(str(error)) from None


def _claim_places(plan: Plan, taken: dict[str, set[str]]) -> None:
    """`taken` has the tables written at each place; "" stands for a whole file."""
    format_ = plan.destination.format
    names = [plan.name_of(table) for table in plan.tables] or ["table"]
    addresses = {name: plan.destination.address_for(name) for name in names}
    places = {address: plan.sink.check(plan, address) for address in set(addresses.values())}
    if format_ is Format.WEBHOOK:
        return
    claims = {
        (places[address], name if format_ in _DATABASES else "")
        for name, address in addresses.items()
    }
    for place, name in sorted(claims):
        others = taken.setdefault(place, set())
        if others and (not name or "" in others):
            raise BadInputError("another output is written to the same place")
        if name in others:
            raise BadInputError(f"another output writes its table {name}; rename one with `as`")
        others.add(name)


def plan_for(output: v1.Output, job: v1.Job, policy: OutputPolicy) -> Plan:
    destination = parse_destination(output.to)
    with destination.named_in_errors():
        tables = _chosen_tables(output, job)
    return plan_tables(output, destination, tables, policy)


def plan_for_run(output: v1.Output, job: v1.Job, policy: OutputPolicy) -> Plan:
    """The plan for a whole run, whose failure must not wipe out an earlier file."""
    plan = plan_for(output, job, policy)
    if output.changes:
        return plan
    return plan._replace(never_empty=frozenset(plan.tables) - set(job.tolerate.empty))


def plan_tables(
    output: v1.Output, destination: Destination, tables: dict[str, Table], policy: OutputPolicy
) -> Plan:
    with destination.named_in_errors():
        format_, listed = destination.format, ", ".join(tables)
        if format_ is Format.WARC:
            raise BadInputError("WARC holds pages, not records; use `fyke export --archive`")
        if destination.address == STANDARD_OUTPUT and not policy.trusted:
            raise BadInputError("a submitted job has none; stream its records instead")
        if len(tables) > 1 and getattr(output, "as"):
            raise BadInputError(f"`as` renames one table; set `table` to one of {listed}")
        if (
            len(tables) > 1
            and format_ in (Format.CSV, Format.PARQUET)
            and not destination.per_table
        ):
            raise BadInputError(
                f"{format_.value} holds one table, and the job has {listed};"
                " put {table} in the name, or choose one table"
            )
        _check_mode(output, format_, tables)
        require_extras(destination)
    return Plan(output, destination, tables, policy)


def require_extras(destination: Destination) -> None:
    for needed in (_EXTRAS.get(destination.format), ("s3", "s3fs") if destination.on_s3 else None):
        if needed and not importlib.util.find_spec(needed[1]):
            raise BadInputError(f"it needs the {needed[0]} extra: pip install 'fyke[{needed[0]}]'")


def _chosen_tables(output: v1.Output, job: v1.Job) -> dict[str, Table]:
    tables = tables_of(job, changes=output.changes)
    if output.table in tables:
        tables = {output.table: tables[output.table]}
    elif output.table and job.rules_from:
        return {}
    elif output.table:
        known = ", ".join(tables) or "none"
        raise BadInputError(f"the job has no table {output.table}; it has {known}")
    if output.changes:
        tables = {name: table for name, table in tables.items() if table.keyed}
        if not tables and not job.rules_from:
            raise BadInputError("changes are found by key, so a rule of the table needs a `key`")
    return tables


def _check_mode(output: v1.Output, format_: Format, tables: dict[str, Table]) -> None:
    if output.mode and format_ not in _DATABASES:
        raise BadInputError("`mode` is only for SQLite and PostgreSQL")
    for name, table in tables.items():
        if output.mode == v1.WRITE_MODE_UPSERT and not table.key:
            raise BadInputError(
                f"to upsert, every rule of the table {name} needs the same `key`,"
                " of fields that are not hidden"
            )

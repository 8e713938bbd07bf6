"""An output, checked against its job and the operator's policy."""

import importlib
import importlib.util
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from fyke import v1
from fyke.errors import BadInputError, FykeError, command_hint, missing_extra
from fyke.sinks.destination import STANDARD_OUTPUT, Destination, parse_destination
from fyke.sinks.formats import FORMATS, WARC, OutputFormat
from fyke.sinks.policy import TRUSTED, OutputPolicy
from fyke.sinks.record_stream import RecordStream
from fyke.sinks.schema import TableSchema, tables_of
from fyke.web import secrets


class Sink(Protocol):
    """The two functions that a sink's module has. Both block."""

    def check(self, plan: "OutputPlan", address: str) -> str:
        """Refuse an address that cannot work; return the canonical form of one that can."""

    def write(self, plan: "OutputPlan", stream: RecordStream) -> None:
        """Write the stream's records, and return when every one is durable."""


class OutputPlan(NamedTuple):
    """An output that has been checked: where it goes, and which tables it gets."""

    output: v1.Output
    destination: Destination
    # The tables that are expected. Rules that change during a run may bring others.
    tables: dict[str, TableSchema]
    policy: OutputPolicy
    # Tables that are empty only if the run has failed.
    never_empty: frozenset[str] = frozenset()

    @property
    def sink(self) -> Sink:
        return importlib.import_module(self.destination.format.sink)

    def name_of(self, table: str) -> str:
        """The table's name at the destination."""
        return getattr(self.output, "as") or table

    def for_run(self, run: v1.Run) -> "OutputPlan":
        return self._replace(destination=self.destination.for_run(run))

    def address_of(self, table: str) -> str:
        return self.destination.address_for(self.name_of(table))


def check_outputs(outputs: Sequence[v1.Output], job: v1.Job, policy: OutputPolicy) -> None:
    """Refuse outputs that cannot work. Nothing is written and no sink is contacted.

    For a submitted job this resolves host names, so it may block.
    """
    check_plans([plan_for(output, job, policy).for_run(_first_run(job)) for output in outputs])


def _first_run(job: v1.Job) -> v1.Run:
    """Stands in for a run that is not there yet."""
    return v1.Run(ref=v1.RunRef(job=job.name, number=1))


def check_inputs_are_spared(
    outputs: Iterable[v1.Output], job: v1.Job, inputs: Iterable[str | Path]
) -> None:
    """Refuse an output that would replace a file that the command reads."""
    read = {os.path.realpath(path) for path in inputs if os.path.isfile(path)}  # noqa: PTH113
    for output in outputs:
        # A secret may be known only to the server.
        if secrets.names_in(output.to):
            continue
        destination = parse_destination(output.to).for_run(_first_run(job))
        name = getattr(output, "as") or output.table
        for address in map(destination.address_for, [name] if name else tables_of(job) or [""]):
            if str(TRUSTED.local_path(address)) in read:
                raise BadInputError(
                    f"cannot write to {address}: it is an input; choose another name"
                )


def check_plans(plans: Sequence[OutputPlan]) -> None:
    taken: dict[str, set[str]] = {}
    for plan in plans:
        try:
            with plan.destination.named_in_errors():
                _claim_places(plan, taken)
        except FykeError as error:
            raise BadInputError(str(error)) from None


def _claim_places(plan: OutputPlan, taken: dict[str, set[str]]) -> None:
    """Refuse an output that would write where an earlier one does.

    `taken` has the tables written at each place; "" stands for a whole file.
    """
    format_ = plan.destination.format
    names = [plan.name_of(table) for table in plan.tables] or ["table"]
    addresses = {name: plan.destination.address_for(name) for name in names}
    places = {address: plan.sink.check(plan, address) for address in set(addresses.values())}
    if format_.shared:
        return
    claims = {
        (places[address], name if format_.is_database else "")
        for name, address in addresses.items()
    }
    for place, name in sorted(claims):
        others = taken.setdefault(place, set())
        if others and (not name or "" in others):
            raise BadInputError("another output is written to the same place")
        if name in others:
            raise BadInputError(f"another output writes its table {name}; rename one with `as`")
        others.add(name)


def plan_for(output: v1.Output, job: v1.Job, policy: OutputPolicy) -> OutputPlan:
    destination = parse_destination(output.to)
    with destination.named_in_errors():
        tables = _chosen_tables(output, job)
    return plan_tables(output, destination, tables, policy)


def plan_for_run(output: v1.Output, job: v1.Job, policy: OutputPolicy) -> OutputPlan:
    """The plan for a whole run, whose failure must not wipe out an earlier file."""
    plan = plan_for(output, job, policy)
    if output.changes:
        return plan
    return plan._replace(never_empty=frozenset(plan.tables) - set(job.tolerate.empty))


def plan_tables(
    output: v1.Output,
    destination: Destination,
    tables: dict[str, TableSchema],
    policy: OutputPolicy,
) -> OutputPlan:
    with destination.named_in_errors():
        format_, listed = destination.format, ", ".join(tables)
        if format_ is WARC:
            hint = command_hint("use `fyke export --archive`")
            raise BadInputError(f"WARC holds pages, not records{hint}")
        if destination.address == STANDARD_OUTPUT and not policy.trusted:
            raise BadInputError("a submitted job has none; stream its records instead")
        if len(tables) > 1 and getattr(output, "as"):
            raise BadInputError(f"`as` renames one table; set `table` to one of {listed}")
        if len(tables) > 1 and format_.one_table and not destination.per_table:
            raise BadInputError(
                f"{format_.name} holds one table, and the job has {listed};"
                " put {table} in the name, or choose one table"
            )
        if output.bom and not format_.takes_bom:
            raise BadInputError("`bom` is only for CSV")
        _check_mode(output, format_, tables)
        require_extras(destination)
    return OutputPlan(output, destination, tables, policy)


def require_extras(destination: Destination) -> None:
    # Other sinks than that for files have their own way to S3, or none.
    needs_boto3 = destination.on_s3 and destination.format.sink == WARC.sink
    for needed in (destination.format.extra, ("s3", "boto3") if needs_boto3 else None):
        if needed and not importlib.util.find_spec(needed[1]):
            raise BadInputError(missing_extra("it", needed[0]))


def _chosen_tables(output: v1.Output, job: v1.Job) -> dict[str, TableSchema]:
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


def _check_mode(output: v1.Output, format_: OutputFormat, tables: dict[str, TableSchema]) -> None:
    if output.mode and not format_.upserts:
        *others, last = (each.name for each in FORMATS if each.upserts)
        raise BadInputError(f"`mode` is only for {', '.join(others)} and {last}")
    for name, table in tables.items():
        if output.mode == v1.WRITE_MODE_UPSERT and not table.key:
            raise BadInputError(
                f"to upsert, every rule of the table {name} needs the same `key`,"
                " of fields that are not hidden"
            )

"""The sink for files: on disk, on S3, or standard output."""

import codecs
import contextlib
import logging
from collections.abc import Callable, Mapping

from fyke.sinks.columns import ColumnType, join_fields
from fyke.sinks.encoders import Encoder, compressed, encoder_for
from fyke.sinks.plan import OutputPlan
from fyke.sinks.record_stream import RecordStream
from fyke.sinks.staging import check_place, stage

_log = logging.getLogger(__name__)


def check(plan: OutputPlan, address: str) -> str:
    return check_place(address, plan.policy)


def write(plan: OutputPlan, stream: RecordStream) -> None:
    """Write every file. One whose columns turn out too narrow is written again, wider."""
    columns: dict[str, Mapping[str, ColumnType]] = {}
    if not plan.destination.per_table:
        columns[plan.destination.address] = {}
    for name, table in plan.tables.items():
        address = plan.address_of(name)
        columns[address] = join_fields(columns.get(address, {}), table.columns)
    while not _write_files(plan, stream, columns):
        pass


def _write_files(
    plan: OutputPlan, stream: RecordStream, columns: dict[str, Mapping[str, ColumnType]]
) -> bool:
    with contextlib.ExitStack() as stack:
        files: dict[str, _File] = {}

        def file_at(address: str) -> _File:
            if address not in files:
                files[address] = _File(plan, address, columns.get(address, {}), stack.callback)
            return files[address]

        for address in columns:
            file_at(address)
        unfilled = {plan.address_of(table) for table in plan.never_empty}
        for batch in stream.batches():
            address = plan.address_of(batch.table)
            file_at(address).encoder.add(batch.jsonl)
            unfilled.discard(address)
        for file in files.values():
            file.encoder.settle()
        if any(file.encoder.outgrown for file in files.values()):
            columns.update({address: file.encoder.columns for address, file in files.items()})
            return False
        for address in unfilled:
            if files[address].staged.replaces_a_file():
                del files[address]
                stream.kept_earlier = True
                shown = plan.destination.shown_for(address)
                _log.warning("%s is left as it was, since the run has no records for it", shown)
        # A full disk shows itself here, before any earlier file is replaced.
        for file in files.values():
            file.seal()
        stream.pause(0)
        for file in files.values():
            file.staged.commit()
        return True


class _File:
    def __init__(
        self,
        plan: OutputPlan,
        address: str,
        columns: Mapping[str, ColumnType],
        at_exit: Callable[[Callable[[], None]], object],
    ) -> None:
        self.staged = stage(address, plan.policy)
        at_exit(self.staged.close)
        write, self._end_stream = compressed(self.staged.write, plan.destination.compression)
        if plan.output.bom:
            write(codecs.BOM_UTF8)
        self.encoder: Encoder = encoder_for(plan)(write, columns)
        at_exit(self.encoder.close)

    def seal(self) -> None:
        self.encoder.end()
        self._end_stream()
        self.staged.seal()

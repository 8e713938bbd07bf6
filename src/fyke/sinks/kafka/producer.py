"""Sends records to Kafka: in order, at least once, each with an id that a repeat shares."""

import contextlib
import logging
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

import orjson
from confluent_kafka import KafkaError, KafkaException, Message, Producer

from fyke import v1
from fyke.errors import BadInputError, ForbiddenError, UnavailableError
from fyke.model import exact_json
from fyke.model.records import key_parts
from fyke.sinks.kafka import resuming
from fyke.sinks.kafka.address import client_settings, parse_address
from fyke.sinks.network import allowed_addresses
from fyke.sinks.plan import OutputPlan
from fyke.sinks.record_stream import RecordStream
from fyke.sinks.schema import TableSchema

CONNECT_SECONDS = 20
_PRODUCER = {
    # Retries neither repeat nor reorder, and every replica in sync acknowledges.
    "enable.idempotence": True,
    # Stop at a message that is given up on, so that no later one overtakes it.
    "enable.gapless.guarantee": True,
    # The Java client's choice of partition, on which joins in Kafka Streams rely.
    "partitioner": "murmur2_random",
    "compression.type": "lz4",
    "delivery.timeout.ms": 60_000,
    "delivery.report.only.error": True,
    "queue.buffering.max.kbytes": 64 * 1024,
}
_ANY_PARTITION, _NOW = -1, 0
# No second try mends these.
_REFUSALS = ("_AUTHENTICATION", "SASL_AUTHENTICATION_FAILED", "_SSL")
# The library would write to standard error what our errors say, and without hiding secrets.
_silent = logging.Logger("librdkafka")
_silent.addHandler(logging.NullHandler())


def write(plan: OutputPlan, stream: RecordStream) -> None:
    """The saved cursor counts the records that have been acknowledged."""
    with contextlib.ExitStack() as stack, _translated():
        topics: dict[str, _Topic] = {}

        def topic_of(table: str) -> _Topic:
            address = plan.address_of(table)
            if address not in topics:
                topics[address] = _Topic(plan, stream, table, stack)
            return topics[address]

        for table in plan.tables:
            topic_of(table)
        seen = 0
        for burst in stream.bursts():
            for batch in burst:
                topic_of(batch.table).send(batch, skip=max(0, stream.cursor - seen))
                seen += batch.count
            if stream.saves_cursor and seen > stream.cursor:
                for topic in topics.values():
                    topic.flush()
                stream.save(seen)
        for topic in topics.values():
            topic.flush()


def message_keys(lines: list[bytes], table: TableSchema) -> list[bytes | None]:
    """A key of one text is that text, and any other is JSON. A null or blank key is none."""
    name = table.key[0]
    if len(table.key) == 1 and name in table.columns:
        # Nearly always, the key is one text.
        with contextlib.suppress(AttributeError, KeyError):
            return [orjson.loads(line)[name].encode() or None for line in lines]
    records = map(exact_json.loads, lines)
    return [_message_key(key_parts(record, table.key)) for record in records]


def _message_key(parts: list[Any]) -> bytes | None:
    if len(parts) != 1:
        return exact_json.dumps(parts) if parts else None
    return parts[0].encode() if type(parts[0]) is str else exact_json.dumps(parts[0])


class _Topic:
    """Sends one topic its records, which are numbered from 1."""

    def __init__(
        self, plan: OutputPlan, stream: RecordStream, table: str, stack: contextlib.ExitStack
    ) -> None:
        address = parse_address(plan.address_of(table), plan.policy)
        self._plan, self._stream, self._name = plan, stream, address.topic
        self._count = 0
        self._failure: KafkaError | None = None
        self._trouble: KafkaError | None = None
        scope = table if plan.destination.per_table else plan.output.table
        kind = "changes" if plan.output.changes else "records"
        self._prefix = f"{stream.run.uid}/{kind}/{scope or '*'}/".encode()
        common = {"client.id": "fyke", "logger": _silent, "enable.metrics.push": False}
        settings: dict[str, Any] = common | client_settings(address, plan.policy)
        callbacks = {"error_cb": self._note_trouble, "on_delivery": self._note_failure}
        try:
            self._producer = Producer(_PRODUCER | settings | callbacks)
        except KafkaException as error:
            raise BadInputError(error.args[0].str()) from None
        stack.callback(self._producer.purge, blocking=False)
        self._delivered = resuming.delivered(
            settings, self._name, self._partitions(), self._prefix, stream.pause
        )

    def _note_trouble(self, error: KafkaError) -> None:
        if error.name() != "_ALL_BROKERS_DOWN":
            self._trouble = error

    def _note_failure(self, error: KafkaError | None, _: Message) -> None:
        self._failure = self._failure or error

    def _partitions(self) -> list[int]:
        """Wait until the topic is there, and refuse a cluster with a broker that is guarded."""
        deadline = time.monotonic() + CONNECT_SECONDS
        while True:
            try:
                cluster = self._producer.list_topics(self._name, timeout=2)
            except KafkaException:
                self._producer.poll(0)
                cause = _explain(self._trouble) if self._trouble else "no broker answers"
                if self._trouble and self._trouble.name() in _REFUSALS:
                    raise UnavailableError(cause) from None
            else:
                for broker in () if self._plan.policy.trusted else cluster.brokers.values():
                    try:
                        allowed_addresses(broker.host or "", self._plan.policy)
                    except ForbiddenError as error:
                        raise ForbiddenError(f"its cluster has a broker where {error}") from None
                topic = cluster.topics[self._name]
                if not topic.error:
                    return list(topic.partitions)
                cause = _explain(topic.error)
            if time.monotonic() > deadline:
                raise UnavailableError(cause)
            self._stream.pause(0.25)

    def send(self, batch: v1.RecordBatch, skip: int) -> None:
        """Send the batch's records but the first `skip`, and those that the topic has."""
        first, self._count = self._count + 1, self._count + batch.count
        skip = max(skip, self._delivered.leading + 1 - first)
        if skip >= batch.count:
            return
        table, lines = self._plan.tables.get(batch.table), batch.jsonl.split(b"\n")[skip:-1]
        keys: Sequence[bytes | None] = (
            message_keys(lines, table) if table and table.key else [None] * len(lines)
        )
        # The library copies them, so one dict serves every message.
        headers: dict[str, str | bytes | None] = {resuming.ID_HEADER: b""}
        if batch.unknown_fields:
            headers["fyke-unknown-fields"] = exact_json.dumps(list(batch.unknown_fields))
        produce, prefix, later = self._producer.produce, self._prefix, self._delivered.later
        for number, key, line in zip(
            range(first + skip, self._count + 1), keys, lines, strict=True
        ):
            if number not in later:
                headers[resuming.ID_HEADER] = b"%b%d" % (prefix, number)
                # The defaults are spelt out, since a keyword makes the call a third slower.
                message = (self._name, line, key, _ANY_PARTITION, None, None, _NOW, headers)
                try:
                    produce(*message)
                except BufferError:
                    self.flush()
                    produce(*message)
            if not number % resuming.WINDOW:
                self.flush()

    def flush(self) -> None:
        """Return when every record sent so far is acknowledged."""
        while self._producer.flush(0.25):
            self._stream.pause(0)
        if self._failure:
            trouble = f" ({_explain(self._trouble)})" if self._trouble else ""
            raise UnavailableError(_explain(self._failure) + trouble)


def _explain(error: KafkaError) -> str:
    if error.code() == KafkaError.MSG_SIZE_TOO_LARGE:
        return "a record is larger than message.max.bytes; raise that in the URL and on the topic"
    return re.sub(r"^(Local|Broker): | \(after \d+ms in state .*", "", error.str())


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise UnavailableError(_explain(error.args[0])) from None

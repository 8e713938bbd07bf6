"""Finds which of a run's records a topic has already, by reading the topic's end.

The producer waits for every acknowledgement after each WINDOW records of a topic. So one message
proves that all earlier windows are there, and only its own window has to be read.
"""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from confluent_kafka import Consumer, KafkaException, TopicPartition

WINDOW = 10_000
ID_HEADER = "fyke-id"
# The most time that reading may take without progress. What is not found by then is sent again.
_PATIENCE_SECONDS = 10


class Delivered(NamedTuple):
    """The records that a topic has: the first `leading`, and those numbered in `later`."""

    leading: int = 0
    later: frozenset[int] = frozenset()


def delivered(
    settings: dict[str, Any],
    topic: str,
    partitions: list[int],
    prefix: bytes,
    pause: Callable[[float], None],
) -> Delivered:
    """What the topic is seen to have; nothing, where the user may write but not read."""
    quiet = {"group.id": "fyke", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
    consumer = Consumer(settings | quiet | {"enable.partition.eof": True})

    def read(starts: dict[int, int]) -> dict[int, list[int]]:
        """The numbers of this export's messages, from each partition's start to its end."""
        numbers: dict[int, list[int]] = {}
        unread, deadline = set(starts), time.monotonic() + _PATIENCE_SECONDS
        consumer.assign([TopicPartition(topic, *start) for start in starts.items()])
        while unread and time.monotonic() < deadline:
            pause(0)
            if (message := consumer.poll(0.1)) is None:
                continue
            partition = message.partition() or 0
            if error := message.error():
                if error.name() == "TOPIC_AUTHORIZATION_FAILED":
                    break
                if error.name() == "_PARTITION_EOF":
                    unread.discard(partition)
                continue
            deadline = time.monotonic() + _PATIENCE_SECONDS
            if (message.offset() or 0) + 1 >= ranges[partition][1]:
                unread.discard(partition)
            id_ = dict(message.headers() or ()).get(ID_HEADER)
            if isinstance(id_, bytes) and id_.startswith(prefix) and id_[len(prefix) :].isdigit():
                numbers.setdefault(partition, []).append(int(id_[len(prefix) :]))
        consumer.unassign()
        return numbers

    try:
        ranges = {
            each: consumer.get_watermark_offsets(TopicPartition(topic, each), _PATIENCE_SECONDS)
            for each in partitions
        }
        last = read({each: high - 1 for each, (low, high) in ranges.items() if high > low})
        if not last:
            return Delivered()
        count = (max(map(max, last.values())) - 1) // WINDOW * WINDOW
        window = read(
            {
                each: max(ranges[each][0], ranges[each][1] - (max(numbers) - count))
                for each, numbers in last.items()
                if max(numbers) > count
            }
        )
        later = frozenset(each for numbers in window.values() for each in numbers if each > count)
        return Delivered(count, later)
    except KafkaException:
        return Delivered()
    finally:
        consumer.close()

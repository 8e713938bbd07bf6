"""The Kafka sink."""

from fyke.sinks.kafka.address import check
from fyke.sinks.kafka.producer import write

__all__ = ["check", "write"]

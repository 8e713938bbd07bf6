"""librdkafka's mock cluster, which speaks Kafka's protocol on loopback."""

from confluent_kafka import Consumer, Producer, TopicPartition


class MockKafka:
    def __init__(self, brokers=1):
        self._host = Producer({"test.mock.num.brokers": brokers, "log_level": 0})
        found = self._host.list_topics(timeout=30).brokers.values()
        self.servers = ",".join(f"{broker.host}:{broker.port}" for broker in found)

    def url(self, topic):
        return f"kafka://{self.servers}/{topic}"

    def messages(self, topic):
        """All that the topic has, in each partition's order."""
        partitions = self._host.list_topics(topic, timeout=30).topics[topic].partitions
        settings = {"group.id": "test", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
        consumer = Consumer(
            {"bootstrap.servers": self.servers, "enable.partition.eof": True, **settings}
        )
        consumer.assign([TopicPartition(topic, each, -2) for each in partitions])
        found, unread = [], set(partitions)
        while unread:
            message = consumer.poll(30)
            if message.error():
                unread.discard(message.partition())
            else:
                found.append(message)
        consumer.close()
        return found

    def count(self, topic):
        """How many messages the topic has had. It keeps only the last 5 MB of a partition."""
        partitions = self._host.list_topics(topic, timeout=30).topics[topic].partitions
        consumer = Consumer({"bootstrap.servers": self.servers, "group.id": "test"})
        ends = [consumer.get_watermark_offsets(TopicPartition(topic, p), 30)[1] for p in partitions]
        consumer.close()
        return sum(ends)

    def close(self):
        self._host.close()

"""The gRPC methods of each service, read from the protos."""

import functools
import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool

from fyke import v1

# Above the largest body, so that one page never ends a stream.
MAX_MESSAGE_BYTES = 512 << 20
MESSAGE_OPTIONS = (
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Nothing reads these counts, which cost each call.
    ("grpc.enable_channelz", 0),
)
# A frozen or vanished peer breaks its streams within 7 seconds. gRPC's own threads answer pings,
# so a peer that is only busy does not.
KEEPALIVE_OPTIONS = (
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.keepalive_timeout_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 5000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.max_ping_strikes", 0),
)
GRPC_SERVICES = ("cookies", "urlgen", "registry", "extractor", "fetcher", "coordinator")
# A trailer that names the class of an error, where several share a status code.
ERROR_TRAILER = "fyke-error"

# Gives a call's next message as bytes, and then EOF.
Read = Callable[[], Awaitable[Any]]


class RpcMethod(NamedTuple):
    """One gRPC method: its names, its message types, and which sides stream."""

    name: str
    attribute: str
    request: Any
    response: Any
    streams_requests: bool
    streams_responses: bool

    @property
    def shape(self) -> str:
        """gRPC's word for the kind of call: unary_stream."""
        sides = (self.streams_requests, self.streams_responses)
        return "_".join("stream" if streams else "unary" for streams in sides)


def full_name(service: str) -> str:
    return f"fyke.v1.{service.capitalize()}Service"


@functools.cache
def methods_of(service: str) -> dict[str, RpcMethod]:
    """A service's methods, by their names in `fyke.v1.interfaces`."""
    descriptor = descriptor_pool.Default().FindServiceByName(full_name(service))
    methods = (
        RpcMethod(
            method.name,
            re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower(),
            getattr(v1, method.input_type.name),
            getattr(v1, method.output_type.name),
            method.client_streaming,
            method.server_streaming,
        )
        for method in descriptor.methods
    )
    return {method.attribute: method for method in methods}

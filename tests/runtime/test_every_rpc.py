"""What holds for every RPC of every service."""

import random

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field

from fyke.runtime.rpc.protocol import GRPC_SERVICES, full_name, methods_of
from tests.support.served import served

TOKEN = "right"
METHODS = {
    f"/{full_name(service)}/{method.name}": method
    for service in GRPC_SERVICES
    for method in methods_of(service).values()
}
REFLECTION = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
# Nothing here is an address, so no request leaves the process.
TEXTS = ["", " ", "a", "a.yaml", "\0", "{", "%", "-1", "é" * 300, "css p:text", "a\r\nb"]
SECONDS = [0, -1, 1, 253_402_300_799, 2**62]
NUMBERS = {
    Field.CPPTYPE_INT32: [0, 1, -1, 2**31 - 1],
    Field.CPPTYPE_INT64: [0, 1, -1, 2**63 - 1],
    Field.CPPTYPE_UINT32: [0, 1, 2**32 - 1],
    Field.CPPTYPE_UINT64: [0, 1, 2**64 - 1],
    Field.CPPTYPE_DOUBLE: [0, -1, float("nan"), float("inf")],
    Field.CPPTYPE_FLOAT: [0, -1, float("nan")],
    Field.CPPTYPE_BOOL: [False, True],
    Field.CPPTYPE_ENUM: [0, 1, 1, 2, 2, 99],
}


@pytest.fixture(
    scope="module", params=["sqlite", pytest.param("postgres", marks=pytest.mark.cluster)]
)
def server(request):
    env = {"FYKE_TOKEN": TOKEN}
    if request.param == "postgres":
        env["FYKE_DATABASE"] = request.getfixturevalue("postgres").new_database()
    services = ("coordinator", "fetcher", "extractor", "urlgen", "cookies")
    with served(*services, env=env) as server:
        yield server


@pytest.fixture(scope="module")
def status_of(server):
    def call(path, message, token):
        metadata = [("authorization", f"Bearer {token}")] if token else []
        replies = channel.stream_stream(path)(iter([message]), metadata=metadata, timeout=20)
        next(replies, None)
        replies.cancel()

    def status(path, message=b"", token=TOKEN):
        try:
            call(path, message, token)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"

    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield status


def scramble(message, chance, depth=3):
    for field in message.DESCRIPTOR.fields:
        kind = field.message_type
        if chance.random() < 0.4 or (kind and (not depth or kind.GetOptions().map_entry)):
            continue
        target = getattr(message, field.name)
        if kind and kind.file.package == "google.protobuf":
            (target.add() if field.is_repeated else target).seconds = chance.choice(SECONDS)
            continue
        if kind:
            inner = target.add() if field.is_repeated else target
            inner.SetInParent()
            scramble(inner, chance, depth - 1)
            continue
        value = chance.choice(NUMBERS.get(field.cpp_type, TEXTS))
        value = value.encode() if field.type == Field.TYPE_BYTES else value
        if field.is_repeated:
            target.append(value)
        else:
            setattr(message, field.name, value)
    return message


@pytest.mark.parametrize("token", ["", "wrong"])
def test_a_call_without_the_token_is_refused(status_of, token):
    assert {status_of(path, token=token) for path in [*METHODS, REFLECTION]} == {"UNAUTHENTICATED"}
    assert status_of("/grpc.health.v1.Health/Check", token=token) == "OK"


def test_bytes_that_are_no_message_are_an_invalid_argument(status_of):
    # Crawl answers before it reads.
    paths = (path for path, method in METHODS.items() if method.name != "Crawl")
    assert {status_of(path, b"\xff\xff") for path in paths} == {"INVALID_ARGUMENT"}


@pytest.mark.parametrize("service", GRPC_SERVICES)
def test_a_malformed_call_is_the_callers_fault_and_never_the_services(server, status_of, service):
    logged, faults = len(server.log_lines), {}
    for method in methods_of(service).values():
        for seed in range(25):
            request = scramble(method.request(), random.Random(seed))
            status = status_of(f"/{full_name(service)}/{method.name}", request.SerializeToString())
            if status in ("UNKNOWN", "INTERNAL", "DEADLINE_EXCEEDED", "UNAVAILABLE"):
                faults[method.name] = f"{status} with seed {seed}"
    errors = {line.get("exception", "")[-400:] for line in server.log_lines[logged:]}
    assert not faults, "\n\n".join(errors)

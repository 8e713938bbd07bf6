"""A kafka:// URL: its brokers, its topic and the client's settings, and who may write there."""

import re
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import unquote

from fyke.errors import BadInputError, ForbiddenError, UnavailableError, command_hint
from fyke.sinks.network import allowed_addresses, check_host
from fyke.sinks.plan import OutputPlan
from fyke.sinks.policy import OutputPolicy, outside_allowed

_URL = re.compile(r"kafka://(?:([^:@/]+):([^?]+)@)?([^/?@]+)/([^?]*)(?:\?(.*))?", re.DOTALL)
_BROKER = re.compile(r"([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?", re.ASCII)
_TOPIC = re.compile(r"(?!\.\.?\Z)[\w.-]{1,249}", re.ASCII)
_DEFAULT_PORT = 9092
# None of these reads a file, runs a program or names another address.
_SUBMITTED_OPTIONS = frozenset(
    "security.protocol sasl.mechanism sasl.username sasl.password ssl.ca.pem ssl.certificate.pem"
    " ssl.key.pem ssl.key.password compression.type client.id message.max.bytes"
    " delivery.timeout.ms".split()
)
_SUBMITTED_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")


class KafkaAddress(NamedTuple):
    """The parts of a kafka:// URL. `options` are librdkafka's."""

    brokers: tuple[tuple[str, int], ...]
    topic: str
    options: dict[str, str]


def check(plan: OutputPlan, address: str) -> str:
    parsed = parse_address(address, plan.policy)
    for host, _ in parsed.brokers:
        check_host(host, plan.policy)
    try:
        client_settings(parsed, plan.policy)
    except UnavailableError as error:
        raise BadInputError(str(error)) from None
    return repr((parsed.brokers, parsed.topic))


def parse_address(address: str, policy: OutputPolicy) -> KafkaAddress:
    found = _URL.fullmatch(address)
    brokers = [_BROKER.fullmatch(each) for each in found[3].split(",")] if found else []
    if not found or not all(brokers):
        raise BadInputError("write it as kafka://[USER:PASSWORD@]HOST:PORT/TOPIC[?OPTION=VALUE]")
    user, password, _, topic, query = found.groups("")
    if not _TOPIC.fullmatch(topic):
        raise BadInputError("a topic's name has 1 to 249 letters, digits, dots, _ and -")
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    options = {unquote(name): unquote(value) for name, _, value in pairs}
    if user:
        options |= {"sasl.username": unquote(user), "sasl.password": unquote(password)}
    _check_options(options, policy)
    # A password goes in the clear only if the URL says so.
    if any(name.startswith("sasl.") for name in options):
        options = {"security.protocol": "SASL_SSL", "sasl.mechanism": "PLAIN"} | options
    elif any(name.startswith("ssl.") for name in options):
        options = {"security.protocol": "SSL"} | options
    elif options.get("security.protocol", "").upper().startswith("SASL"):
        raise BadInputError("SASL needs a user and password, as in kafka://USER:PASSWORD@HOST")
    places = tuple((each[1].strip("[]"), int(each[2] or _DEFAULT_PORT)) for each in brokers if each)
    return KafkaAddress(places, topic, options)


def _check_options(options: dict[str, str], policy: OutputPolicy) -> None:
    for name in sorted(set(options) - _SUBMITTED_OPTIONS):
        if not name.startswith(("ssl.", "sasl.")):
            others = sorted(each for each in _SUBMITTED_OPTIONS if each[:4] not in ("ssl.", "sasl"))
            raise BadInputError(f"{name} is no option; it takes {', '.join(others)}, ssl.*, sasl.*")
        if not policy.trusted:
            raise BadInputError(f"a submitted job may not set {name}")
    if not policy.trusted and options.get("sasl.mechanism", "PLAIN") not in _SUBMITTED_MECHANISMS:
        known = ", ".join(_SUBMITTED_MECHANISMS)
        raise BadInputError(f"a submitted job's sasl.mechanism is one of {known}")


def client_settings(address: KafkaAddress, policy: OutputPolicy) -> dict[str, str]:
    """What a client needs to reach the cluster, if the policy lets it."""
    brokers = address.brokers
    if not policy.trusted:
        checked = tuple(
            (ip, port) for host, port in brokers for ip in allowed_addresses(host, policy)
        )
        _check_cluster(address, [ip for ip, _ in checked], policy)
        # TLS needs the name, to check the certificate.
        if not address.options.get("security.protocol", "").upper().endswith("SSL"):
            brokers = checked
    return {"bootstrap.servers": ",".join(map(_joined, brokers)), **address.options}


def _check_cluster(address: KafkaAddress, ips: list[str], policy: OutputPolicy) -> None:
    """A broker tells its client where else to connect, so the operator must vouch for it."""
    if entries := [each for each in policy.allow_output if each.startswith("kafka://")]:
        places = [entry.removeprefix("kafka://").partition("/") for entry in entries]
        named = {
            broker
            for brokers, _, prefix in places
            if address.topic.startswith(prefix)
            for broker in brokers.split(",")
        }
        if not named.issuperset(map(_joined, address.brokers)):
            raise outside_allowed("prefixes")
        return
    networks = [ip_network(each, strict=False) for each in policy.allow_net]
    if not all(any(ip_address(ip) in network for network in networks) for ip in ips):
        brokers = ",".join(map(_joined, address.brokers))
        hint = command_hint(f"the server needs --allow-output kafka://{brokers}")
        raise ForbiddenError(f"the server's operator has not allowed these brokers{hint}")


def _joined(broker: tuple[str, int]) -> str:
    host, port = broker
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

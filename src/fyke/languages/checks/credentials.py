"""Checks of {login.NAME} and of `sign`."""

import re
from collections.abc import Iterator

from google.protobuf.message import Message

from fyke import v1
from fyke.languages.locations import Fault, FieldPath, suggest
from fyke.web import secrets, weburl

_LOGIN_VALUE = re.compile(r"(?<!\{)\{login\.([\w.-]+)\}")
# A login needs these before it has saved anything, or they are not sent to the site.
_TAKE_NO_LOGIN_VALUE = {"proxies", "sign", "session", "content_type"}


def check_signing(signing: v1.RequestSigning, at: FieldPath) -> None:
    if not re.fullmatch(r"\{secret\.\w+\}", signing.key):
        problem = "the key must be a secret, as {secret.bot_key}, so that it is never stored"
        raise Fault((*at, "key"), problem)
    agent = signing.agent
    is_url = agent.startswith(("https://", "http://")) and weburl.normalize(agent)
    if agent and not (is_url and re.fullmatch(r"[!-z]+", agent)):
        problem = "the agent is the URL of the site that publishes the key, as https://bot.example"
        raise Fault((*at, "agent"), problem, agent)


def _texts(value: object, at: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    """Each text in a message, with its path."""
    if isinstance(value, str):
        yield at, value
    elif isinstance(value, Message):
        for field, inner in value.ListFields():
            if field.message_type and field.message_type.GetOptions().map_entry:
                items = inner.items()
            else:
                items = enumerate(inner) if field.is_repeated else ()
                yield from _texts(inner, (*at, field.name))
            for key, item in items:
                yield from _texts(item, (*at, field.name, key))


def check_login_values(job: v1.Job) -> None:
    """Each {login.NAME} in a request must have been saved by the time that the request is made."""
    steps = job.login.steps
    requests = v1.Job(starts=job.starts, rules=job.rules, request=job.request, login=job.login)
    if b"{login." not in requests.SerializeToString():
        return
    for at, text in _texts(requests, ()):
        for name in _LOGIN_VALUE.findall(text) if "request" in at else ():
            before = steps[: int(at[2])] if at[0] == "login" else steps
            saved = [each.name for step in before for each in step.save]
            if name not in saved:
                whose = "an earlier step's" if at[0] == "login" else "a login step's"
                hint = suggest(name, saved) or f"; add it to {whose} `save`"
                raise Fault(at, f"nothing gives {{login.{name}}} a value{hint}", text)
            if not secrets.names_in(f"{{login.{name}}}"):
                raise Fault(at, f"rename {name} to have only letters, digits and _", text)
            if _TAKE_NO_LOGIN_VALUE.intersection(at) and "headers" not in at:
                raise Fault(at, f"{{login.{name}}} cannot be used here", text)

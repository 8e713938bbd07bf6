"""Edits to a job file that keep its comments and quotes."""

import contextlib
import io
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from fyke import v1
from fyke.languages import to_yaml
from fyke_console.editing.addition import Addition

_FIRST_LIST = re.compile(r"^\w+:.*\n(?:\s*#.*\n)*( *)- ", re.MULTILINE)


def _load(text: str) -> Any:
    return _yaml(text).load(text) or CommentedMap()


def _yaml(text: str) -> YAML:
    yaml = YAML(pure=True)
    yaml.preserve_quotes = True
    yaml.width = 1 << 20
    offset = len(found[1]) if (found := _FIRST_LIST.search(text)) else 2
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    return yaml


def _dump(document: Any, old_text: str) -> str:
    stream = io.StringIO()
    _yaml(old_text).dump(document, stream)
    return stream.getvalue()


def start_at(url: str) -> v1.Start:
    template = url.replace("{", "{{").replace("}", "}}")
    return v1.Start(request=v1.RequestTemplate(url=template))


def texts_with(text: str, addition: Addition) -> Iterator[str]:
    job = v1.Job(name=addition.job_name, starts=[start_at(addition.url)] if addition.url else [])
    rule = job.rules.add(fields=[addition.field])
    if addition.paging:
        rule.next.link.steps.extend(addition.steps)
    if addition.each:
        rule.each.steps.extend(addition.each)
    if not text.strip():
        yield to_yaml(job)
        return
    document, new_rule = _load(text), _load(to_yaml(job))["rules"][0]
    # The rule may be in another of the job's files, or in a form that has no place for this.
    with contextlib.suppress(LookupError, AttributeError, TypeError, ValueError):
        if addition.rule is None:
            document["rules"] = document.get("rules") or []
            document["rules"].append(new_rule)
        elif addition.paging:
            written = document["rules"][addition.rule]
            written.insert(list(written).index("fields"), "next", new_rule["next"])
        else:
            document["rules"][addition.rule].setdefault("fields", {}).update(new_rule["fields"])
        yield _dump(document, text)


def set_schedule(source: v1.Source, cron: str, tz: str) -> None:
    """An empty cron line removes the schedule."""
    document = _load(source.text)
    if cron:
        schedule = to_yaml(v1.Job(schedule=v1.Schedule(cron=cron, tz=tz)))
        document["schedule"] = _load(schedule)["schedule"]
    else:
        document.pop("schedule", None)
    source.text = _dump(document, source.text)

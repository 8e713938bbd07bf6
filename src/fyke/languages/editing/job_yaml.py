"""A new field, or another schedule, in a job file."""

import contextlib
from collections.abc import Iterator

from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, SequenceNode

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.editing.addition import FieldAddition
from fyke.languages.editing.yaml_editor import NoPlaceError, YamlEditor, value_of
from fyke.languages.jobfile.printer import to_data, to_yaml
from fyke.templates import escape


def start_at(url: str) -> v1.Start:
    """A start for exactly this URL, whose braces are no placeholders."""
    return v1.Start(request=v1.RequestTemplate(url=escape(url)))


def texts_with(text: str, addition: FieldAddition) -> Iterator[str]:
    job = v1.Job(name=addition.job_name, starts=[start_at(addition.url)] if addition.url else [])
    rule = job.rules.add(fields=[addition.field])
    if addition.paging:
        rule.next.link.steps.extend(addition.steps)
    if addition.each:
        rule.each.steps.extend(addition.each)
    if not text.strip():
        yield to_yaml(job)
        return
    # The rule may be in another of the job's files, or in a form that has no place for this.
    with contextlib.suppress(NoPlaceError, YAMLError):
        yield _with_addition(YamlEditor(text), addition, job)


def _with_addition(editor: YamlEditor, addition: FieldAddition, job: v1.Job) -> str:
    """`job` has one rule, which holds nothing but the addition."""
    new_rule, rules = to_data(job)["rules"][0], value_of(editor.root, "rules")
    if addition.rule is None:
        if isinstance(rules, SequenceNode) and rules.value:
            editor.append(rules, new_rule)
        elif isinstance(rules, MappingNode):
            raise NoPlaceError
        else:
            editor.set(editor.root, "rules", [new_rule])
        return editor.result()
    if not isinstance(rules, SequenceNode) or addition.rule >= len(rules.value):
        raise NoPlaceError
    rule = rules.value[addition.rule]
    if addition.paging:
        editor.set(rule, "next", new_rule["next"], before="fields")
    elif isinstance(fields := value_of(rule, "fields"), MappingNode):
        editor.set(fields, addition.field.name, new_rule["fields"][addition.field.name])
    else:
        editor.set(rule, "fields", new_rule["fields"])
    return editor.result()


def set_schedule(source: v1.Source, cron: str, tz: str) -> None:
    """Change the schedule in a job file's text. An empty cron line removes it."""
    editor = YamlEditor(source.text)
    if cron:
        schedule = to_data(v1.Job(schedule=v1.Schedule(cron=cron, tz=tz)))["schedule"]
        try:
            editor.set(editor.root, "schedule", schedule)
        except NoPlaceError:
            raise BadInputError(f"{source.name} is no job file") from None
    else:
        editor.remove(editor.root, "schedule")
    source.text = editor.result()

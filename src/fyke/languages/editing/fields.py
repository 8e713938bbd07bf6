"""Editing rules as a person wrote them, in any of the four languages.

A job file takes any change. The other languages take a new field: each offers texts that might do
it, and the first that compiles to the wanted job is taken.
"""

import contextlib
from collections.abc import Callable

from ruamel.yaml.error import YAMLError

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.editing import creeper, htmlextractor, ruiji
from fyke.languages.editing.addition import FieldAddition
from fyke.languages.editing.rewriting import rewritten
from fyke.languages.editing.yaml_editor import NoPlaceError
from fyke.languages.jobfile.printer import to_data, to_yaml
from fyke.languages.load import ENDINGS, ending_of
from fyke.model.records import gives_records
from fyke.web import weburl

_LANGUAGES = {
    **dict.fromkeys((".ruiji", ".feed", ".rule"), ruiji.texts_with),
    ".json": htmlextractor.texts_with,
    ".crs": creeper.texts_with,
}


def is_job_yaml(source: v1.Source) -> bool:
    return ending_of(source) in (".yaml", ".yml")


def has_records_per_item(source: v1.Source) -> bool:
    """Whether the language can give several records for a page. HtmlExtractor cannot."""
    return ending_of(source) != ".json"


def applies_to(rule: v1.Rule, url: str) -> bool:
    return not rule.match or weburl.compile_patterns(rule.match)(url)


def runs_on_request(rule: v1.Rule) -> bool:
    return bool(rule.name) and not rule.match


def rule_for(job: v1.Job, url: str) -> int | None:
    """The position of the rule that a new field belongs in, if there is one."""
    fitting = [
        (runs_on_request(rule), position)
        for position, rule in enumerate(job.rules)
        if applies_to(rule, url) and (gives_records(rule) or rule.each.steps)
    ]
    return min(fitting)[1] if fitting else None


def change_job(
    source: v1.Source, old: v1.Job, new: v1.Job, compile_with: Callable[[v1.Source], v1.Job]
) -> str:
    """A job file's text, changed to give `new`. `compile_with` compiles the job after an edit."""
    if not is_job_yaml(source):
        raise BadInputError("only Fyke YAML can say this; switch the language to it first")
    if not source.text.strip():
        return to_yaml(new)
    # The place may be in another of the job's files, or shared through an anchor.
    with contextlib.suppress(NoPlaceError, YAMLError):
        text = rewritten(source.text, old, new)
        if to_data(compile_with(v1.Source(name=source.name, text=text))) == to_data(new):
            return text
    raise BadInputError(f"{source.name} has no place for this change; write it in yourself")


def add_field(
    source: v1.Source, addition: FieldAddition, compile_with: Callable[[v1.Source], v1.Job]
) -> str:
    """The text of a source in another language than YAML, with the field added."""
    texts_with = _LANGUAGES.get(ending_of(source))
    if not texts_with:
        raise BadInputError(f"the file's name must end in one of {' '.join(ENDINGS)}")
    for text in texts_with(source.text, addition):
        with contextlib.suppress(BadInputError):
            if _has_addition(compile_with(v1.Source(name=source.name, text=text)), addition):
                return text
    raise BadInputError(
        f"this cannot be added to {source.name} by a click; write it in yourself, or switch "
        f"the language to Fyke YAML. Its steps: {' → '.join(addition.steps)}"
    )


def _has_addition(job: v1.Job, addition: FieldAddition) -> bool:
    position = rule_for(job, addition.url)
    if position is None:
        return False
    if addition.paging:
        return bool(job.rules[position].next.link.steps)
    return addition.field.name in (field.name for field in job.rules[position].fields)

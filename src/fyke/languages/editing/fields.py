"""Adding a field to rules as a person wrote them, in any of the four languages.

Each language offers texts that might do it. The first that compiles to the wanted job is taken.
"""

import contextlib
from collections.abc import Callable

from fyke import v1
from fyke.errors import BadInputError
from fyke.languages.editing import creeper, htmlextractor, job_yaml, ruiji
from fyke.languages.editing.addition import FieldAddition
from fyke.languages.load import ending_of
from fyke.model.records import gives_records
from fyke.web import weburl

LANGUAGES = {
    **dict.fromkeys((".yaml", ".yml"), job_yaml.texts_with),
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


def add_field(
    source: v1.Source, addition: FieldAddition, compile_with: Callable[[v1.Source], v1.Job]
) -> str:
    """The source's text with the field added. `compile_with` compiles the job after an edit."""
    texts_with = LANGUAGES.get(ending_of(source))
    if not texts_with:
        raise BadInputError(f"the file's name must end in one of {' '.join(LANGUAGES)}")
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

"""What the workbench's controls do to a job."""

from fyke import templates, v1
from fyke.errors import BadInputError
from fyke.web import weburl


def start_for(job: v1.Job, url: str) -> v1.Start | None:
    """The job's start for exactly this URL."""
    wanted = templates.escape(url)
    starts = (each for each in job.starts if url)
    return next(
        (s for s in starts if wanted in (s.request.url, weburl.normalize(s.request.url))), None
    )


def renders(job: v1.Job, url: str) -> bool:
    start = start_for(job, url) or v1.Start()
    both = (job.request, start.request.options)
    return any(each.render or each.render_auto or each.actions for each in both)


def set_rendering(job: v1.Job, url: str, is_on: bool) -> None:
    job.request.render, job.request.render_auto = is_on, False
    if not job.request.ListFields():
        job.ClearField("request")
    if not is_on and renders(job, url):
        raise BadInputError("the rules' actions or start need a browser; take those out first")


def actions_for(kind: str, css: str, typed: str) -> list[v1.BrowserAction]:
    """The actions that one of the workbench's choices stands for."""
    fill = v1.BrowserAction(fill=css, text=templates.escape(typed))
    choices = {
        "click": [v1.BrowserAction(click=css)],
        "repeat": [v1.BrowserAction(click=css, repeat=True)],
        "fill": [fill],
        "search": [fill, v1.BrowserAction(press="Enter")],
        "select": [v1.BrowserAction(select=css, value=templates.escape(typed))],
        "wait": [v1.BrowserAction(wait=css)],
        "scroll": [v1.BrowserAction(scroll="end")],
    }
    if kind not in choices:
        raise BadInputError(f"the action must be one of {', '.join(choices)}")
    if kind == "select" and not typed:
        raise BadInputError("write the option to choose")
    return choices[kind]


def add_action(job: v1.Job, url: str, action: v1.BrowserAction) -> None:
    """On a start's page it is that start's action. Any other would have to be tried everywhere."""
    if start := start_for(job, url):
        own = start.request.options.actions
        # A start's actions stand in place of the job's.
        own.extend([action] if own else [*job.request.actions, action])
    else:
        action.optional = action.WhichOneof("kind") in ("click", "fill", "select")
        job.request.actions.append(action)


def take_learned(job: v1.Job, position: int | None, learned: v1.Job) -> list[str]:
    """Put learned fields into the rule at `position`. Gives the names of its other fields."""
    job.locale = job.locale or learned.locale
    if position is None:
        job.rules.extend(learned.rules)
        return []
    rule, new = job.rules[position], learned.rules[0]
    by_name = {field.name: field for field in new.fields}
    kept = [field.name for field in rule.fields if field.name not in by_name]
    for field in rule.fields:
        if known := by_name.pop(field.name, None):
            known.required, known.hidden = field.required, field.hidden
            known.description, known.default_json = field.description, field.default_json
            field.CopyFrom(known)
    rule.fields.extend(by_name.values())
    rule.ClearField("auto")
    rule.ClearField("each")
    if new.each.steps:
        rule.each.CopyFrom(new.each)
    if new.HasField("next") and not rule.HasField("next"):
        rule.next.CopyFrom(new.next)
    job.rules.extend(each for each in learned.rules[1:] if each not in job.rules)
    return kept

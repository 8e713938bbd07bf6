"""Takes the steps of a job's login, which start its session."""

import asyncio
import copy
from typing import Any, NamedTuple

import orjson

from fyke import v1
from fyke.errors import FykeError
from fyke.model.page_steps import first_steps
from fyke.runtime.peers import Peers
from fyke.web import secrets, weburl
from fyke.web.forms import FormEncoding
from fyke.web.request_options import merged, method_of, prefer_json
from fyke_coordinator.crawl.paced_fetcher import PacedFetcher
from fyke_coordinator.logic import access, verdict
from fyke_coordinator.logic.login import LoginPages
from fyke_coordinator.logic.login_jar import add_cookies
from fyke_coordinator.logic.policy import DEFAULT_ATTEMPTS


async def fetch_as_job(
    fetcher: PacedFetcher,
    plan: v1.Plan,
    request: v1.Request,
    session: str,
    egress: str,
    storage: v1.WebStorageMode.ValueType = v1.WEB_STORAGE_MODE_UNSPECIFIED,
    *,
    unredacted: bool = False,
) -> v1.FetchResponse:
    """One request outside the frontier, with the job's options and credentials."""
    options = merged(plan.job.request, request.options)
    request.options.CopyFrom(options)
    request.options.session = session
    request.options.egress[:] = [egress] if egress else []
    response = await fetcher.fetch(
        v1.FetchRequest(
            request=request, access=plan.access, web_storage=storage, unredacted=unredacted
        )
    )
    if response.cookies:
        add_cookies(plan.access.login_jar, response.cookies)
    return response


class LoginResult(NamedTuple):
    """What a login leaves for the requests that follow it."""

    jar_version: int
    # The saved values, as the secrets login.NAME, and any cookies that were not stored.
    gained: v1.Access


class _PassingError(FykeError):
    """The site is unwell, which says nothing against the credentials."""


async def log_in(
    peers: Peers, fetcher: PacedFetcher, plan: v1.Plan, session: str, egress: str, pages: LoginPages
) -> LoginResult:
    """Take the steps, with no value of an earlier login, and note their URLs in `pages`."""
    plan = copy.deepcopy(plan)
    for name in secrets.of_login(plan.access.secrets):
        del plan.access.secrets[name]
    # What is done in the job's pages, or waited for there, is not for the login's.
    for option in ("wait_for", "actions", "capture"):
        plan.job.request.ClearField(option)
    for failures in range(1, plan.job.retry.attempts or DEFAULT_ATTEMPTS):
        try:
            return await _take_steps(peers, fetcher, plan, session, egress, pages)
        except _PassingError:
            await asyncio.sleep(verdict.backoff(failures))
    return await _take_steps(peers, fetcher, plan, session, egress, pages)


async def _take_steps(
    peers: Peers, fetcher: PacedFetcher, plan: v1.Plan, session: str, egress: str, pages: LoginPages
) -> LoginResult:
    from fyke.templates import RequestBuilder

    plan = copy.deepcopy(plan)
    job, page, version = plan.job, v1.Page(), 0
    values: dict[str, Any] = {}
    tokens: dict[str, str] = {}
    used = access.secret_names(job)
    # A site may put its token in a cookie too. A session that the user named is meant to be kept.
    unstored = bool(secrets.of_login(used)) and not job.request.session
    if unstored:
        plan.access.login_jar.session = session
    before = v1.Page()
    # Each form's page, and the names that the job gave values.
    forms: list[tuple[v1.Page, list[str]]] = []

    def clues() -> str:
        from fyke_coordinator.logic.login_failure import misnamed_fields, site_message

        hidden = {**plan.access.secrets, **tokens}
        found = [site_message(page, before, hidden), *(misnamed_fields(*each) for each in forms)]
        return secrets.redact("".join(f"; {each}" for each in found if each), hidden)

    def failure(cause: str, kind: type[FykeError] = FykeError) -> FykeError:
        return kind(f"the login failed: {secrets.redact(cause, plan.access.secrets)}{clues()}")

    for number, step in enumerate(job.login.steps, 1):
        template, encoding = step.request, FormEncoding()
        if step.HasField("submit"):
            form = await peers.extractor.read_form(v1.ReadFormRequest(page=page, form=step.submit))
            if not form.action:
                raise failure(f"step {number} found no form on {page.url}")
            forms.append((page, [pair.name for pair in template.form]))
            template = _filled_form(form, template)
            encoding = FormEncoding(form.charset, form.file_inputs)
        request = RequestBuilder(template, encoding=encoding).build(values)
        request.url = weburl.normalize(request.url, page.url or None, routes=True) or request.url
        if step.HasField("submit"):
            _add_referer(request, page.url, job.request)
        if step.HasField("submit") or method_of(request) != "GET" or request.options.actions:
            pages.add(request.url)
            pages.add(page.url)
        storage = v1.WEB_STORAGE_MODE_KEEP if number > 1 else v1.WEB_STORAGE_MODE_REPLACE
        if _wants_json(step, request):
            request.options.CopyFrom(merged(job.request, request.options))
            prefer_json(request.options)
        wanted = {secrets.LOGIN_PREFIX + each.name for each in step.save} & used
        response = await fetch_as_job(
            fetcher, plan, request, session, egress, storage, unredacted=bool(wanted)
        )
        before, page, version = page, response.page, response.jar_version or version
        if response.problem.reason or page.status >= 400:
            cause = response.problem.detail or f"{page.url} answered {page.status}"
            passing = verdict.is_passing_reply(response)
            raise failure(f"step {number}: {cause}", _PassingError if passing else FykeError)
        for name, value in (await _read(peers, page, list(step.save))).items():
            if value is None:
                raise failure(f"step {number} found no {name} on {page.url}")
            values[name] = value
            key = secrets.LOGIN_PREFIX + name
            if token := _as_token(value):
                tokens[key] = token
            elif key in wanted:
                raise failure(f"step {number} found a {name} that is not one line of text")
        plan.access.secrets.update({key: tokens[key] for key in wanted})
    ok = [v1.NamedChain(name="ok", chain=job.login.ok)] if job.login.ok.steps else []
    if None in (await _read(peers, page, ok)).values():
        raise failure(f"`{' | '.join(job.login.ok.steps)}` found nothing on {page.url}")
    # With no `ok`, a refused login shows only later, when a page does not open.
    pages.clues = clues() if forms and not ok else ""
    jar = plan.access.login_jar if unstored else None
    return LoginResult(version, v1.Access(secrets=tokens, login_jar=jar))


def _wants_json(step: v1.LoginStep, request: v1.Request) -> bool:
    """Whether the step reads its reply as JSON, and has no JSON body that would ask for that."""
    reads = set(first_steps(each.chain for each in step.save))
    return reads == {"jpath"} and "json" not in request.content_type


def _as_token(value: Any) -> str:
    """A saved value as a request can carry it; empty if none can."""
    text = str(value).strip() if type(value) in (str, int) else ""
    return text if text.isprintable() else ""


def _add_referer(request: v1.Request, form_url: str, job_options: v1.RequestOptions) -> None:
    """Add Referer and Origin as a browser does. Many sites refuse a form without them."""
    origin = weburl.origin_of(form_url)
    in_full = request.url.startswith(origin + "/") and not secrets.names_in(form_url)
    headers = {"Referer": form_url if in_full else origin + "/"}
    if method_of(request) != "GET":
        headers["Origin"] = origin
    given = {name.lower() for name in (*job_options.headers, *request.options.headers)}
    request.options.headers.update({k: v for k, v in headers.items() if k.lower() not in given})


def _filled_form(form: v1.ReadFormResponse, given: v1.RequestTemplate) -> v1.RequestTemplate:
    """The request that submits the form. Only the job's own values may hold placeholders."""
    from fyke.templates import escape

    names = {pair.name for pair in given.form}
    unplaced, pairs = list(given.form), []
    for pair in form.fields:
        # The job's values stand where the page's were.
        if pair.name in names:
            pairs += [each for each in unplaced if each.name == pair.name]
            unplaced = [each for each in unplaced if each.name != pair.name]
        else:
            pairs.append(v1.Pair(name=escape(pair.name), value=escape(pair.value)))
    method = (given.method or form.method).upper()
    # A GET form's fields take the place of its action's query.
    action = form.action.partition("?")[0] if method == "GET" else form.action
    return v1.RequestTemplate(
        url=given.url or escape(action),
        method=method,
        form=[*pairs, *unplaced],
        content_type="" if method == "GET" else given.content_type or form.media_type,
        options=given.options,
    )


async def _read(peers: Peers, page: v1.Page, chains: list[v1.NamedChain]) -> dict[str, Any]:
    if not chains:
        return {}
    fields = [v1.Field(name=each.name, first_of=[each.chain]) for each in chains]
    rules = v1.Rules(job=v1.Job(name="login", rules=[v1.Rule(fields=fields)]))
    response = await peers.extractor.extract(v1.ExtractRequest(page=page, rules=rules))
    records = response.extraction.records
    found = orjson.loads(records[0].json if records else b"{}")
    return {each.name: found.get(each.name) for each in chains}

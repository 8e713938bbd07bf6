"""Checks a submitted job, so that what is wrong with it is said before any request."""

import asyncio
import contextlib

from fyke import v1
from fyke.errors import BadInputError, ForbiddenError, NotFoundError, UnavailableError, command_hint
from fyke.languages import check_job, compile_sources
from fyke.model.records import all_fields
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke.runtime.settings import Settings
from fyke.sinks import OutputPolicy, check_outputs
from fyke_coordinator.logic import access
from fyke_coordinator.store import jobs


async def registry_rules(peers: Peers, job: v1.Job) -> v1.RuleVersion | None:
    if not job.rules_from:
        return None
    if not peers.has("registry"):
        raise BadInputError("rules_from needs the registry of a server; add --server")
    return (await peers.registry.get_rules(v1.GetRulesRequest(name=job.rules_from))).rules


async def _job_in(request: v1.SubmitJobRequest, database: Database) -> v1.StoredJob:
    if request.HasField("job"):
        await asyncio.to_thread(check_job, request.job)
        return v1.StoredJob(job=request.job, sources=request.sources)
    if request.sources:
        job = await asyncio.to_thread(
            compile_sources, request.sources, request.params, request.files
        )
        return v1.StoredJob(job=job, sources=request.sources)
    if request.name:
        return await database.read(jobs.stored, request.name)
    raise BadInputError("job: give a job, its sources, or the name of a stored one")


async def prepare(
    request: v1.SubmitJobRequest, settings: Settings, peers: Peers, database: Database
) -> tuple[v1.StoredJob, v1.RuleVersion | None]:
    """The job to store, and the registry's rules if it follows some."""
    if request.mode not in v1.SubmitMode.values():
        raise BadInputError(f"mode: {request.mode} is no SubmitMode")
    if request.replay not in v1.ReplaySource.values():
        raise BadInputError(f"replay: {request.replay} is no ReplaySource")
    if "\0" in request.request_id or len(request.request_id) > 200:
        raise BadInputError("request_id: it must be text of at most 200 characters")
    stored = await _job_in(request, database)
    job = stored.job
    if not job.name:
        raise BadInputError("job.name: a job needs a name")
    if not (job.starts or request.await_urls or request.replay):
        hint = command_hint("--start URL")
        raise BadInputError(f"{job.name} has no start; add one under `start`{hint}")
    try:
        rules = await registry_rules(peers, job)
    except NotFoundError as error:
        raise BadInputError(f"rules_from: {error}") from None
    effective = v1.Job()
    effective.CopyFrom(job)
    effective.rules.extend(rules.job.rules if rules and not job.rules else ())
    if request.changes and not any(rule.key for rule in effective.rules):
        raise BadInputError(f"changes need a key, and no rule of {job.name} has one")
    if job.outputs:
        await asyncio.to_thread(check_outputs, job.outputs, effective, OutputPolicy.of(settings))
    if not request.replay:
        _check_signing_keys(effective, access.access_for(effective))
        _check_downloads(effective, OutputPolicy.of(settings))
    await _check_starts(job, peers)
    if not settings.embedded:
        await _check_rules(effective, peers)
    return stored, rules


def _check_signing_keys(job: v1.Job, allowed: v1.Access) -> None:
    for options in access.all_options(job):
        if options.HasField("sign"):
            from fyke.web.signing import RequestSigner

            RequestSigner(options.sign, allowed.secrets)


def _check_downloads(job: v1.Job, policy: OutputPolicy) -> None:
    folders = [download.to for rule in job.rules for download in rule.download]
    folders += [field.download_to for rule in job.rules for field in all_fields(rule.fields)]
    for folder in filter(None, folders):
        try:
            policy.local_path(folder)
        except (ForbiddenError, ValueError) as error:
            raise ForbiddenError(f"cannot save files in {folder}: {error}") from None


async def _check_rules(job: v1.Job, peers: Peers) -> None:
    """Have an extractor compile the rules, since only it knows the installed processors."""
    rules = v1.Rules(job=v1.Job(name=job.name, rules=job.rules, locale=job.locale))
    with contextlib.suppress(UnavailableError):
        await peers.extractor.extract(v1.ExtractRequest(page=v1.Page(), rules=rules))


async def _check_starts(job: v1.Job, peers: Peers) -> None:
    """Have the URL generator check the starts. If it is down, it does so when the run begins."""
    request = v1.ExpandStartsRequest(starts=job.starts, files=job.files, check_only=True)
    with contextlib.suppress(UnavailableError):
        async with contextlib.aclosing(peers.urlgen.expand_starts(request)) as batches:
            await anext(batches, None)

"""Fetches the last good run's sample pages again, for an extractor to repair the rules on."""

import asyncio

from fyke import v1
from fyke.errors import UnavailableError
from fyke.runtime.db.database import Database
from fyke.runtime.peers import Peers
from fyke.web import request_options, weburl
from fyke.web.robots import Robots
from fyke_coordinator.crawl.dispatcher import Dispatcher
from fyke_coordinator.crawl.login import fetch_as_job, log_in
from fyke_coordinator.crawl.paced_fetcher import PacedFetcher
from fyke_coordinator.logic import access, verdict
from fyke_coordinator.logic.login import LoginPages
from fyke_coordinator.logic.policy import Policy
from fyke_coordinator.store import samples


def _robots(url: str, response: v1.FetchResponse) -> Robots:
    page = response.page
    if verdict.is_passing_reply(response):
        cause = response.problem.detail or f"{url} answered {page.status}"
        raise UnavailableError(f"the site's pages cannot be fetched now: {cause}")
    return Robots(page.body if 200 <= page.status < 300 else b"")


async def propose(peers: Peers, database: Database, name: str, job: v1.Job) -> v1.RepairResponse:
    known = await database.read(samples.of_last_good_run, name)
    policy, plan = Policy(job), v1.Plan(job=job, access=access.access_for(job))
    session = job.request.session or (f"repair/{name}" if policy.logs_in else "")
    egress = job.request.egress[0] if job.request.egress else ""
    robots: dict[str, Robots] = {}
    request, cause = v1.RepairRequest(job=job), "robots.txt forbids them"

    fetcher = PacedFetcher(peers.fetcher, Dispatcher(peers, egress), policy)

    async def fetch(asking: v1.Request, delay: float) -> v1.FetchResponse:
        await asyncio.sleep(delay)
        return await fetch_as_job(fetcher, plan, asking, session, egress)

    try:
        if policy.logs_in:
            login = await log_in(peers, fetcher, plan, session, egress, LoginPages())
            plan.access.CopyFrom(access.after_login(job, plan.access, login.gained))
        plan.job.request.CopyFrom(request_options.of_job(job))
        for task, sample in known:
            origin = weburl.origin_of(task.url)
            if policy.obeys_robots and origin not in robots:
                url = f"{origin}/robots.txt"
                robots[origin] = _robots(url, await fetch(v1.Request(url=url), 0))
            rules = robots.get(origin, Robots())
            if rules.forbidding_line(task.url):
                continue
            task.spec.request.url = task.url
            response = await fetch(task.spec.request, rules.crawl_delay)
            cause = response.problem.detail or f"{task.url} answered {response.page.status}"
            if not response.problem.reason and 200 <= response.page.status < 300:
                sample.page.CopyFrom(response.page)
                request.samples.append(sample)
    finally:
        if session and not job.request.session:
            await peers.cookies.clear_cookies(v1.ClearCookiesRequest(session=session))
    if not request.samples:
        raise UnavailableError(f"none of the last good run's pages could be fetched: {cause}")
    request.job.ClearField("files")
    proposal = await peers.extractor.repair(request)
    proposal.job.files.update(job.files)
    return proposal

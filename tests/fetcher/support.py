import asyncio
import contextlib

from fyke import v1
from fyke.runtime.rpc.batches import Batcher
from fyke.runtime.services import host
from fyke.runtime.settings import Settings

LOOPBACK = Settings(allow_net=("127.0.0.0/8",))


def asking(url, *, method="", body=b"", content_type="", has_secrets=False, **keywords):
    """A FetchRequest, with its own fields and its options' side by side."""
    own = {
        name: keywords.pop(name)
        for name in set(v1.FetchRequest.DESCRIPTOR.fields_by_name) & set(keywords)
    }
    if "timeout" in keywords:
        seconds = keywords["timeout"]
        keywords["timeout"] = {"seconds": int(seconds), "nanos": int(seconds % 1 * 1e9)}
    request = v1.Request(
        url=url,
        method=method,
        body=body,
        content_type=content_type,
        has_secrets=has_secrets,
        options=v1.RequestOptions(**keywords),
    )
    return v1.FetchRequest(request=request, **own)


@contextlib.asynccontextmanager
async def fetching(settings=LOOPBACK, services=("fetcher",)):
    async with host(services, settings) as peers:

        async def fetch(url, **keywords):
            return await peers.fetcher.fetch(asking(url, **keywords))

        fetch.peers = peers
        yield fetch


def raw(*pieces):
    """A route that writes these bytes and closes the connection."""

    def route(hit):
        for piece in pieces:
            hit.socket.sendall(piece)

    return route


def reason(result):
    return v1.Reason.Name(result.problem.reason).removeprefix("REASON_")


async def eventually(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)


def rules(**job):
    """A job that follows every link and reads each page's h1."""
    title = v1.Field(name="title", first_of=[v1.Chain(steps=["css h1:text"])])
    follow = v1.Follow(steps=v1.Chain(steps=["css a:[href]"]))
    return v1.Job(name="test", rules=[v1.Rule(fields=[title], follow=[follow])], **job)


class Crawling:
    """The coordinator's end of a Crawl stream, with one plan."""

    def __init__(self, fetcher, job=None, **access):
        self._batches = Batcher()
        self._leases = 0
        self.responses = fetcher.crawl(self._requests())
        plan = v1.Plan(job=job or rules(), access=v1.Access(**access))
        self._batches.put(v1.CrawlRequest(plans={1: plan}))

    async def _requests(self):
        async for batches in self._batches:
            for batch in batches:
                yield batch

    async def __aenter__(self):
        assert await anext(self.responses) == v1.CrawlResponse()
        return self

    async def __aexit__(self, *error):
        await self.responses.aclose()

    def send(self, *tasks, **batch):
        tasks = [v1.Task(url=task) if isinstance(task, str) else task for task in tasks]
        for task in tasks:
            self._leases += 1
            task.lease, task.plan = self._leases, 1
        self._batches.put(v1.CrawlRequest(tasks=tasks, **batch))

    async def outcomes(self, count):
        found = []
        while len(found) < count:
            found += (await anext(self.responses)).outcomes
        assert len(found) == count
        return sorted(found, key=lambda outcome: outcome.lease)

    async def do(self, *tasks, **batch):
        self.send(*tasks, **batch)
        return await self.outcomes(len(tasks))

    async def one(self, url, **task):
        return (await self.do(v1.Task(url=url, **task)))[0]

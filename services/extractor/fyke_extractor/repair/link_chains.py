"""New chains for links that are no longer found."""

import re

from fyke import v1
from fyke.content.dom import Element
from fyke.steps.links import absolute_url
from fyke.steps.pagination import NextPage
from fyke.web.weburl import normalize
from fyke_extractor.learning import paging
from fyke_extractor.learning.document import Document, Scope, evenly_spaced, parts_of
from fyke_extractor.learning.fields.locators import locators
from fyke_extractor.learning.values.occurrences import Occurrence
from fyke_extractor.repair import replacements
from fyke_extractor.repair.pairing import PairedRecord
from fyke_extractor.repair.proposal import JobPath, Proposal, SamplePage, named_rules
from fyke_extractor.structure.weights import COST

_MAX_TRIED = 80


def _url_of(document: Document, href: str) -> str | None:
    return normalize(absolute_url(href, document) or "")


def _links_in(scope: Scope) -> dict[Element, str]:
    document = scope.document
    found = (each for part in parts_of(scope) for each in document.select("a[href]", part))
    return {each: url for each in found if (url := _url_of(document, each.attr("href") or ""))}


def _urls_from(scope: Scope, steps: tuple[str, ...]) -> list[str]:
    return [url for href in scope.addresses(steps) if (url := _url_of(scope.document, href))]


def _family(url: str) -> str:
    """What the URLs of one kind of page have in common."""
    address = url.partition("?")[0]
    return re.sub(r"\d+", "0", address.rstrip("/").rpartition("/")[0]) + "?" * ("?" in url)


def _chain_for(
    targets: list[tuple[Scope, set[str]]], hint: str, only_first: bool = False
) -> tuple[str, ...] | None:
    """A chain that finds these URLs in their scopes, and besides them only URLs of their kind."""
    targets = evenly_spaced([(scope, urls) for scope, urls in targets if urls], 40)
    families = {_family(url) for _, urls in targets for url in urls}
    ranked = []
    for scope, urls in evenly_spaced(targets, 2):
        seen = [
            Occurrence(element, "href", url, 0, len(url), 0)
            for element, url in _links_in(scope).items()
            if url in urls
        ]
        for count, locator in enumerate(locators(scope, seen[:4], hint)):
            if count == _MAX_TRIED:
                break
            missed = strays = 0.0
            for other, wanted in targets:
                found = set(_urls_from(other, locator.steps)[: 1 if only_first else None])
                missed += len(wanted - found) / len(wanted)
                extra = [
                    COST["repair: like link"] if _family(url) in families else 1
                    for url in found - wanted
                ]
                strays += sum(extra) / max(len(found), 1)
            if missed < len(targets):
                ranked.append(
                    (
                        locator.cost + COST["records: wrong"] * (missed + strays) / len(targets),
                        locator.steps,
                    )
                )
    return min(ranked)[1] if ranked else None


def repair_next(
    proposal: Proposal, chain: v1.Chain, where: JobPath, pages: list[SamplePage]
) -> None:
    steps = tuple(chain.steps)
    former = _former_next_pages(proposal, steps, pages)
    is_broken = any(urls - set(_urls_from(scope, steps)) for scope, urls in former)
    if not is_broken and any(page.document.scope.run(steps) for page in pages):
        return
    sampled = {page.document.url for page in pages}
    links = [
        (page.document, found)
        for page in pages
        if (found := paging.next_page_of(page.document))
        # The next page may have a new URL, but one that the old run did not go on from has none.
        if not page.links or normalize(found.url) in page.links or page.links & sampled
    ]
    ways: list[tuple[str, ...] | None] = [(paging.next_step(links),)] if links else []
    if is_broken:
        # The old run knew the next pages, whatever the links to them now say.
        known = [
            (scope.document, NextPage(url, link))
            for scope, urls in former
            for url, link in {url: link for link, url in _links_in(scope).items()}.items()
            if url in urls
        ]
        ways += [(paging.next_step(known),), _chain_for(former, "next more", only_first=True)]
    for way in filter(None, ways):
        if not is_broken or _leads_on(way, former):
            proposal.change(where, chain, (*way, *replacements.later_steps(steps)))
            return
    if is_broken or any(page.links & sampled for page in pages):
        proposal.note(where, "no link to the next page was found, so a run will miss later pages")
    elif pages:
        proposal.note(where, "none of the sampled pages has a link to a next page")


def _former_next_pages(
    proposal: Proposal, steps: tuple[str, ...], pages: list[SamplePage]
) -> list[tuple[Scope, set[str]]]:
    """For each page, the one old link of its own kind that no other chain finds, if it has one."""
    families, found = {_family(page.document.url) for page in pages}, []
    for page in pages:
        scope = page.document.scope
        others = set().union(*_found_links(proposal, page)) - set(_urls_from(scope, steps))
        linked = page.links & set(_links_in(scope).values()) - others - {page.document.url}
        found.append((scope, {url for url in linked if _family(url) in families}))
    return found if all(len(urls) <= 1 for _, urls in found) else []


def _leads_on(steps: tuple[str, ...], former: list[tuple[Scope, set[str]]]) -> bool:
    """Whether the steps find each known next page, and go back to none from a last page."""
    visited = {scope.document.url for scope, _ in former}
    found = [(set(_urls_from(scope, steps)[:1]), urls) for scope, urls in former]
    return all(new == old if old else new.isdisjoint(visited) for new, old in found)


def _found_links(proposal: Proposal, page: SamplePage) -> tuple[set[str], set[str]]:
    """The links that the job, as repaired so far, follows here, and those that fields read."""
    found = page.document.extraction(proposal.job, named_rules(proposal.job, page))
    children = {hole.link.request.url for record in found.records for hole in record.holes}
    return {*found.urls.splitlines(), *(link.request.url for link in found.links)}, children


def _lost_links(proposal: Proposal, page: SamplePage, follow: v1.Follow) -> set[str]:
    """The links that the page still has, and that this follow is likely to have found."""
    linked = set(_links_in(page.document.scope).values()) - {page.document.url}
    linked &= page.links or proposal.by_url.keys()
    families = {
        _family(sample.document.url)
        for sample in proposal.samples
        if follow.rule in named_rules(proposal.job, sample)
    }
    if families:
        return {url for url in linked if _family(url) in families}
    followed, children = _found_links(proposal, page)
    linked -= followed
    return linked - children or linked


def repair_follow(
    proposal: Proposal, follow: v1.Follow, where: JobPath, pages: list[SamplePage]
) -> None:
    steps = tuple(follow.steps.steps)
    if not replacements.reads_page(steps) or any(page.document.scope.run(steps) for page in pages):
        return
    # With a URL template, the steps find values, of which no record is kept.
    plain = [] if follow.request.url else pages
    targets = [(page.document.scope, _lost_links(proposal, page, follow)) for page in plain]
    if repaired := _chain_for(targets, replacements.hint_of(follow.rule, steps)):
        proposal.change(where, follow.steps, repaired + replacements.later_steps(steps))
    elif pages:
        proposal.note(where, "it finds no links on the sampled pages, and no replacement was found")


def repair_from(
    proposal: Proposal,
    field: v1.Field,
    where: JobPath,
    cases: list[PairedRecord],
    children: set[str],
) -> None:
    """Repair a `from` field's link. `children` are the sampled pages that it used to read."""
    link: v1.Chain = getattr(field, "from").steps
    steps = tuple(link.steps)
    if replacements.reads_page(steps) and not any(scope.run(steps) for scope, _ in cases):
        place = where.at("from", "steps")
        targets, families = [], set(map(_family, children))
        for scope, _ in cases:
            linked = list(_links_in(scope).values())
            old_links = proposal.by_url[scope.document.url].links
            urls = [url for url in linked if url in children] or [
                url for url in linked if url in old_links and _family(url) in families
            ]
            targets.append((scope, set(urls[:1])))
        hint = replacements.hint_of(field.name, steps)
        if repaired := _chain_for(targets, hint, only_first=True):
            proposal.change(place, link, repaired + replacements.later_steps(steps))
        else:
            proposal.note(place, "its link is not found, and no replacement was found")

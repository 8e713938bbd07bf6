"""Every key of the job file, and the field of fyke.v1.Job that it fills."""

import json

from fyke import v1
from fyke.languages.jobfile.actions import actions_shape, require_selector
from fyke.languages.jobfile.chains import ChainShape, ConditionsShape, LinksShape, SingleChainShape
from fyke.languages.jobfile.document import YamlNode
from fyke.languages.jobfile.page_tests import PAGE_TEST
from fyke.languages.jobfile.request_options import JOB_OPTIONS
from fyke.languages.jobfile.requests import REQUEST_KEYS
from fyke.languages.jobfile.scalars import (
    INT64,
    JSON_SCALAR,
    TEMPLATE,
    TEXT,
    TEXTS,
    Duration,
    Flag,
    Integer,
    Json,
    Literal,
    LossLimit,
    OneOf,
    OptionText,
    Rate,
    UrlPattern,
)
from fyke.languages.jobfile.shapes import (
    InlineShape,
    Key,
    ListOf,
    MapOf,
    MessageShape,
    NamedListOf,
    Values,
)
from fyke.languages.jobfile.variables import VariableShape, lower_counter, print_counter
from fyke.model.auto import KINDS
from fyke.model.field_types import FIELD_TYPES, type_name

NEVER_SECONDS = 1000 * 365 * 86_400

_FLAG = Flag()
_NAME = Literal()
_NAMES = ListOf(_NAME)
_PATTERNS = ListOf(UrlPattern())
_CHAIN = ChainShape()
_CHAINS = NamedListOf(_CHAIN, "chain")
_TESTS = ConditionsShape(_CHAIN)

_COUNTER = MessageShape(
    "a counter",
    [
        Key("name", _NAME, "The placeholder that counts."),
        Key("start", Integer(-INT64, INT64), "Its first value. Default: 0."),
        Key("step", Integer(-INT64, INT64), "Default: 1."),
    ],
)


def _finish_paging(paging: Values, node: YamlNode) -> None:
    require_selector(node, ("click",))
    # `next: auto` is the next_page step.
    if [step.lower() for step in paging.get("link", {}).get("steps", ())] == ["auto"]:
        paging["link"] = {"steps": ["next_page"]}


_PAGING = MessageShape(
    "a next",
    [
        Key("link", _CHAIN, "Finds the next page's link, or several; or `auto`."),
        Key("fallback", _CHAIN, "With `link`: used where that finds nothing."),
        Key("set", _CHAINS, "Repeat the request with json.X, query.X or form.X changed."),
        Key("while", _CHAIN, "Go on only while this finds something other than false."),
        Key("counter", _COUNTER, "Count up until a page is empty, repeats, or answers 404."),
        Key("click", TEXT, "A CSS selector: click this in a browser, and read the page again."),
        Key("limit", Integer(1), "Fail if there is more after this many clicks. Default: 1000."),
        Key("merge", _NAMES, "Fields of later pages to append to the first page's record."),
    ],
    short="link",
    after_read=_finish_paging,
)
_FOLLOW = MessageShape(
    "a link",
    [
        Key("steps", _CHAIN, "Finds URLs; with `url`, the values that each make one request."),
        Key("values", _CHAINS, "More placeholders for the request, beside {value}."),
        *REQUEST_KEYS,
        Key("rule", _NAME, "A named rule to run there, besides those that match."),
        Key("carry", _CHAINS, "Values for all pages reached from there; read with `var NAME`."),
    ],
    short="steps",
)


def _keep_text(field: Values, node: YamlNode) -> None:
    """In a string field, a default or a mapped value such as 1.10 is text."""

    def as_text(value: str) -> str:
        return json.dumps(value) if JSON_SCALAR.fullmatch(value) else value

    if field.get("type") == v1.FIELD_TYPE_STRING:
        field["default_json"] = as_text(field.get("default_json", ""))
        field["map"] = {text: as_text(value) for text, value in field.get("map", {}).items()}


_FIELD = MessageShape("a field", [], short="steps", after_read=_keep_text)
_FIELD.keys += [
    Key("from", _FOLLOW, "Read this field on the page that these steps or this request give."),
    Key("steps", SingleChainShape(), "One step or a list of steps.", field="first_of"),
    Key("first_of", ListOf(_CHAIN, listed=True), "Chains; the first to find something is used."),
    Key("each", _CHAIN, "With `fields`: a list, with one object for each match."),
    Key(
        "type",
        OneOf({type_name(each): each for each in FIELD_TYPES}),
        "Default: text from a page, or a JSON value as it is.",
    ),
    Key("format", _NAME, "For a datetime or a date: a % format."),
    Key("tz", TEXT, "For a datetime with no offset: an IANA zone. Default: UTC."),
    Key("locale", TEXT, "How this field's numbers and dates are written. Default: the job's."),
    Key("many", _FLAG, "All values, as a list. Default: the first."),
    Key("unwrap_single", _FLAG, "With `many`: give a lone value bare."),
    Key("required", _FLAG, "Reject the record when this is empty."),
    Key("default", Json(), "The value of an empty field.", field="default_json"),
    Key("map", MapOf(Json()), "Replacements for values, by their text."),
    Key("hidden", _FLAG, "Usable by later fields and as a key, but left out of the record."),
    Key("flatten", _FLAG, "Put `fields` into the parent."),
    Key("key", _NAMES, "With `each`: the sub-fields that drop repeats."),
    Key("next", _PAGING, "With `from`: later pages, whose items are appended."),
    Key(
        "download", TEXT, "A folder: save the linked file, and give its path.", field="download_to"
    ),
    Key("description", _NAME, "A note for readers."),
    Key("fields", NamedListOf(_FIELD), "Makes this an object."),
]
_DOWNLOAD = MessageShape(
    "a download",
    [Key("steps", _CHAIN, "Finds the files' URLs."), Key("to", TEXT, "The folder.")],
    short="steps",
)
_RULE = MessageShape(
    "a rule",
    [
        Key("name", _NAME, "With a name and no `match`, a rule runs only where it is asked for."),
        Key(
            "match", _PATTERNS, "Wildcards on the whole final URL, or /regex/. Default: every page."
        ),
        Key("when", _TESTS, "Steps that must each find something."),
        Key("group", _NAME, "Of a group's rules that fit, the one with most `when` tests applies."),
        Key("layout_of", _NAME, "Rules that share this are alternatives, whatever their tables."),
        Key("best_fit", _FLAG, "If no alternative fits, the one that finds most gives a record."),
        Key("table", TEXT, "Default: the job's name."),
        Key("key", _NAMES, "Fields that identify a record; detail.upc reaches into an object."),
        Key("revisit", Duration(never=NEVER_SECONDS), "Keep a result younger than this; or never."),
        Key(
            "auto",
            OneOf({kind: kind for kind in KINDS}),
            "Read this kind of page with no selectors. `fields` adds to or replaces its fields.",
        ),
        Key("each", _CHAIN, "One record for each match. Default: one for the page."),
        Key("fields", NamedListOf(_FIELD), "The record's fields, in order."),
        Key("follow", LinksShape(_FOLLOW), "Links to follow."),
        Key("next", _PAGING, "The next page. Paging adds nothing to depth."),
        Key("download", LinksShape(_DOWNLOAD), "Linked files to save."),
    ],
)


def _finish_start(start: Values, node: YamlNode) -> None:
    lower_counter(start, node)
    if "list" in start:
        start.setdefault("request", {}).setdefault("url", "{value}")


_START = MessageShape(
    "a start",
    [
        Key("csv", TEXT, "A file with one start for each row; its columns are placeholders."),
        Key("list", TEXT, "A file with one start for each line, which is {value}."),
        Key(
            "sitemap",
            TEMPLATE,
            "The URL of a sitemap, an index of them, or a robots.txt.",
            field="request.url",
            implies={"kind": v1.START_KIND_SITEMAP},
        ),
        Key(
            "feed",
            TEMPLATE,
            "The URL of an RSS or Atom feed. Each entry's title and date are carried.",
            field="request.url",
            implies={"kind": v1.START_KIND_FEED},
        ),
        *REQUEST_KEYS,
        Key(
            "vars",
            NamedListOf(VariableShape()),
            "Values for placeholders. Several give their product.",
        ),
        Key("since", TEXT, "Skip a sitemap's or feed's entries before last_run, or this time."),
        Key("carry", NamedListOf(TEMPLATE, "value"), "Values for all pages reached from here."),
        Key("rule", _NAMES, "Named rules to run here, besides those that match.", field="rules"),
        Key("next", _PAGING, "The next page."),
    ],
    short="url",
    after_read=_finish_start,
    after_write=print_counter,
)
_LIMITS = MessageShape(
    "limits",
    [
        Key("per_host", Integer(1), "Connections to one host. Default: 4."),
        Key("rate", Rate(), "Requests a second to one host; 0 is no cap. Default: 5."),
        Key("depth", Integer(), "Link distance from a start. Default: no limit."),
        Key("pages", Integer(0, INT64), "Pages in a run. Default: no limit."),
        Key("pages_per_start", Integer(0, INT64), "Pages from one start. Default: no limit."),
        Key("connections", Integer(1), "Connections in all. Default: 256, or per_host if more."),
    ],
)
_SCOPE = MessageShape(
    "scope",
    [
        Key("hosts", TEXTS, "Host wildcards, besides the start URLs' hosts."),
        Key("allow", _PATTERNS, "If any are given, a link must match one of these URL patterns."),
        Key("deny", _PATTERNS, "URL patterns that are never fetched."),
        Key("drop_params", TEXTS, "Wildcards for query parameters to remove."),
        Key(
            "per",
            OneOf({"job": False, "start": True}),
            "start: each start has its own site, seen set and budget. Default: job.",
            field="per_start",
        ),
    ],
)
_RETRY = MessageShape(
    "retry",
    [
        Key("attempts", Integer(1), "Tries in all. Default: 3."),
        Key("when", _TESTS, "A 2xx page on which any of these finds something is a failure."),
    ],
    short="attempts",
)
_GONE = MessageShape(
    "gone",
    [Key("when", _TESTS, "A 2xx page on which any of these finds something counts as a 404.")],
)
_LOGIN_STEP = MessageShape(
    "a login step",
    [
        Key("submit", _CHAIN, "Finds a form on the previous page; `form` lies over its fields."),
        *REQUEST_KEYS,
        Key(
            "actions",
            actions_shape(TEMPLATE),
            "Fill in and send the page's form in a browser.",
            field="request.options.actions",
        ),
        Key("save", _CHAINS, "Values for later steps' placeholders."),
    ],
    short="url",
    # They are printed under `request`.
    after_write=lambda written, _: written.pop("actions", None),
)
_EXPIRED = InlineShape(
    "expired",
    [
        Key("status", ListOf(Integer(100, 599)), "These statuses.", field="expired_statuses"),
        Key("url", _PATTERNS, "A redirect to one of these URL patterns.", field="expired_urls"),
        Key("when", _TESTS, "A page on which any of these finds something.", field="expired_when"),
    ],
)
_LOGIN = MessageShape(
    "login",
    [
        Key("steps", ListOf(_LOGIN_STEP, listed=True), "The requests, in order."),
        Key("ok", _CHAIN, "Must find something on the last step's page."),
        Key("expired", _EXPIRED, "What shows that the session has ended.", field=""),
    ],
)
_SCHEDULE = MessageShape(
    "schedule",
    [
        Key("cron", TEXT, "Five fields, or six with seconds first."),
        Key("tz", TEXT, "An IANA zone. Default: UTC."),
    ],
    short="cron",
)
_TOLERATE = MessageShape(
    "tolerate",
    [
        Key(
            "failed",
            LossLimit(),
            "Lost URLs and rejected records: 5, or 10%. Default: 0.",
            field="",
        ),
        Key("empty", TEXTS, "Tables that may be empty."),
        Key("drift", TEXTS, "Tables, or table.field, that may collapse against earlier runs."),
    ],
)
_CHANGES = MessageShape(
    "changes",
    [
        Key("watch", _NAMES, "The fields that count. Default: all."),
        Key(
            "removed",
            OneOf({"missing": False, "gone": True}),
            "gone: only on 404 or 410. Default: missing, also when a good page lacks the key.",
            field="removed_only_when_gone",
        ),
    ],
)
_OUTPUT = MessageShape(
    "an output",
    [
        Key(
            "to",
            TEXT,
            "A path or URL, whose ending or scheme picks the format."
            " May hold {table}, {job}, {run} and {date}.",
        ),
        Key("table", TEXT, "Default: every table."),
        Key("as", TEXT, "The table's name at the destination."),
        Key(
            "mode",
            OneOf({"upsert": v1.WRITE_MODE_UPSERT, "append": v1.WRITE_MODE_APPEND}),
            "Default: upsert where the table has a key.",
        ),
        Key("changes", _FLAG, "Only what was added, changed or removed since the last run."),
        Key("bom", _FLAG, "Begin a CSV file with a byte-order mark, for Excel."),
    ],
    short="to",
)
JOB = MessageShape(
    "a job",
    [
        Key(
            "name",
            OptionText(),
            "Letters, digits, dots, hyphens, underscores and {params}. Default: the file's name.",
        ),
        # `extends.resolve` takes it out before the other keys are read.
        Key("extends", _NAMES, "Job files whose keys this one starts from."),
        Key("params", MapOf(_NAME), "Values for {name} placeholders, which --set overrides."),
        Key("start", ListOf(_START, listed=True), "Where the crawl begins.", field="starts"),
        Key("limits", _LIMITS, "How hard and how far to crawl."),
        Key("scope", _SCOPE, "Which URLs belong to the job."),
        Key("prefer", _PATTERNS, "URL patterns, or names of rules, whose pages go first."),
        Key(
            "robots", Flag(inverted=True), "Obey robots.txt. Default: true.", field="ignore_robots"
        ),
        Key("request", JOB_OPTIONS, "How to make requests."),
        Key("retry", _RETRY, "When to try a page again."),
        Key("gone", _GONE, "How the site says, with a 2xx status, that a page no longer exists."),
        Key("login", _LOGIN, "How to start a session, and how to tell that it has ended."),
        Key("locale", TEXT, "How the pages write numbers, prices and dates, as de-DE."),
        Key("rules", ListOf(_RULE, listed=True), "Every rule that matches a 2xx page applies."),
        Key("rules_from", TEXT, "Follow this registry entry, live, in place of `rules`."),
        Key(
            "listing",
            OneOf({"pages": v1.LISTING_PAGES, "links": v1.LISTING_LINKS}),
            "Write the pages or links found, as `fyke crawl` does, in place of `rules`.",
        ),
        Key("archive", _FLAG, "Keep the pages as WARC."),
        Key("schedule", _SCHEDULE, "When a served coordinator starts runs."),
        Key("resume_within", Duration(), "How long an idle run resumes unasked. Default: 12h."),
        Key("keep_runs", Integer(1), "Finished runs to keep. Default: 10."),
        Key("tolerate", _TOLERATE, "The losses that a complete run may have. Default: none."),
        Key("changes", _CHANGES, "What counts as a change between runs."),
        Key("meta", _NAMES, "Added to each record: _fetched_at, _run."),
        Key("output", ListOf(_OUTPUT, listed=True), "Places for records.", field="outputs"),
        Key("tests", ListOf(PAGE_TEST, listed=True), "Saved pages for `fyke test` to check."),
    ],
)

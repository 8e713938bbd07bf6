"""The keys of one of a job file's `tests`."""

from fyke.languages.jobfile.scalars import TEXT, Integer, Json, Literal
from fyke.languages.jobfile.shapes import Key, ListOf, MessageShape

PAGE_TEST = MessageShape(
    "a test",
    [
        Key("page", TEXT, "A saved page's file, from this file's folder."),
        Key("url", TEXT, "The page's URL, for `match` and for links. Default: the file's own."),
        Key(
            "rule",
            ListOf(Literal()),
            "Named rules to run, besides those that match. Default: those that the starts name.",
            field="rules",
        ),
        Key("table", TEXT, "Compare only this table's records. Default: every table's."),
        Key("charset", TEXT, "The page's encoding, if only its Content-Type header gave it."),
        Key("fetched_at", TEXT, "The time from which relative dates count. Default: now."),
        Key("count", Integer(1), "How many records there are, if `expect` has only the first."),
        Key(
            "expect",
            Json(),
            "The records, in order. Only the fields named are compared.",
            field="expect_json",
        ),
    ],
)

import json
import random
from urllib.parse import parse_qsl, unquote

import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke.templates import RequestBuilder, build_request, escape, placeholders, render_text
from fyke.web import secrets, weburl


def build(values, **template):
    return build_request(v1.RequestTemplate(**template), values)


@pytest.mark.parametrize(
    ("template", "value", "url"),
    [
        ("https://a.test/{v}/x", "a b/é?#%", "https://a.test/a%20b%2F%C3%A9%3F%23%25/x"),
        ("https://a.test/?q={v}&n=1", "a&b=c+d", "https://a.test/?q=a%26b%3Dc%2Bd&n=1"),
        ("https://a.test/{v:raw}", "a/b c?d=%2F", "https://a.test/a/b%20c?d=%2F"),
        ("{v}", " https://b.test/a b?c=%2F ", "https://b.test/a b?c=%2F"),
        ("{v}/about", "https://b.test/", "https://b.test/about"),
        ("{v}.html", "//b.test/x", "%2F%2Fb.test%2Fx.html"),
        ("https://{v}/", "b.test:8443", "https://b.test:8443/"),
        ("http://127.0.0.{v}:80/", 7, "http://127.0.0.7:80/"),
        ("http://node{v}/", 7, "http://node7/"),
        ("https://a.test{v}", "/p/1?x=2", "https://a.test/p/1?x=2"),
        ("https://u:{v}@a.test/", "p@ss/", "https://u:p%40ss%2F@a.test/"),
        ("https://a.test/{v:04d}", "7", "https://a.test/0007"),
        ("https://a.test/{v:.2f}", 1.5, "https://a.test/1.50"),
        ("https://a.test/{v:%Y/%m %d}", "2022-06-01", "https://a.test/2022/06%2001"),
        ("https://a.test/{v:unix}", "1970-01-02T01:00:00+01:00", "https://a.test/86400"),
        ("https://a.test/?t={v:unix_ms}", "1970-01-02", "https://a.test/?t=86400000"),
        ("https://a.test/?b={v}", True, "https://a.test/?b=true"),
        ("https://a.test/{v.id}", {"id": 3}, "https://a.test/3"),
    ],
)
def test_a_value_is_written_for_the_part_it_lands_in(template, value, url):
    assert build({"v": value}, url=template).url == url


@pytest.mark.parametrize(
    ("text", "names", "rendered"),
    [
        ("{a}-{b}-{a}", ["a", "b"], "1-2-1"),
        ("{{a}} {{{a}}}", ["a"], "{a} {1}"),
        ('{"x":{"y":{a}}}', ["a"], '{"x":{"y":1}}'),
        ("{ user { name } } \\d{3}", [], "{ user { name } } \\d{3}"),
        ("{secret.token} {a}", ["a"], "{secret.token} 1"),
    ],
)
def test_syntax(text, names, rendered):
    assert placeholders(text) == names
    assert render_text(text, {"a": 1, "b": 2}) == rendered


def test_escaped_text_comes_back_unchanged():
    generator = random.Random(1)
    for _ in range(2000):
        text = "".join(generator.choices("{}a:", k=generator.randrange(10)))
        assert render_text(escape(text), {}) == text


@pytest.mark.parametrize(
    ("template", "value", "message"),
    [
        ({"url": "https://a.test/{other}"}, 1, "{other} has no value"),
        ({"url": "https://a.test/{v}"}, None, "{v}: it is empty"),
        ({"url": "https://a.test/x/{v}/y"}, "..", "another folder"),
        ({"url": "https://a.test/{v:04d}"}, "seven", "needs a number"),
        ({"url": "https://a.test/{v:04d}"}, 1.5, "needs a number"),
        ({"url": "https://a.test/{v:%Y}"}, "June", "ISO 8601"),
        ({"url": "https://a.test/{v:999999999d}"}, 1, "is not a format"),
        ({"json": "{"}, 1, "not JSON"),
        ({"json": "1", "body": "x"}, 1, "only one of"),
        ({"options": {"headers": {"X": "{v}"}}}, "a\r\nHost: b", "line break"),
        ({"options": {"headers": {"X": "{v}"}}}, "{secret.k}", "only a job may write"),
        ({"body": "{secret.k} {v}"}, "{secret.k}", "only a job may write"),
        ({"url": "{v}", "body": "{secret.k}"}, "http://a.test/{sec\tret.k}", "hides a secret"),
    ],
)
def test_refusals(template, value, message):
    with pytest.raises(BadInputError) as raised:
        build({"v": value}, **template)
    assert message in str(raised.value)


def test_form_bodies():
    form = [{"name": "q r", "value": "<{v}>"}, {"name": "p", "value": "{secret.p}"}]
    posted = build({"v": "a&b=é"}, url="https://a.test/", form=form)
    assert (posted.method, posted.content_type) == ("POST", "application/x-www-form-urlencoded")
    assert posted.body == b"q+r=%3Ca%26b%3D%C3%A9%3E&p={secret.p}"
    assert posted.has_secrets
    asked = build({"v": 1}, url="https://a.test/?x=1#top", form=form[:1], method="get")
    assert (asked.url, asked.body, asked.has_secrets) == (
        "https://a.test/?x=1&q+r=%3C1%3E",
        b"",
        False,
    )


def test_a_json_string_that_is_one_placeholder_takes_the_type_of_its_value():
    text = '{"n": "{n}", "{n}": ["{none}", "{n:03d}", "say {s}"], "big": 10000000000000000000001}'
    request = build({"n": 7, "none": None, "s": '"\\\n'}, url="https://a.test/", json=text)
    assert request.content_type == "application/json"
    assert json.loads(request.body) == {
        "n": 7,
        "7": [None, "007", 'say "\\\n'],
        "big": 10**22 + 1,
    }


def test_headers_and_the_session_take_values():
    options = {"headers": {"X": "{a} {secret.k}"}, "session": "user-{b}"}
    builder = RequestBuilder(v1.RequestTemplate(url="https://a.test/{c}", options=options))
    assert builder.names == ["c", "a", "b"]
    request = builder.build({"a": 1, "b": 2, "c": 3})
    assert (request.options.headers["X"], request.options.session) == ("1 {secret.k}", "user-2")
    assert not request.has_secrets


def odd_values(pieces, count=600):
    generator = random.Random(2)
    for _ in range(count):
        yield {name: "".join(generator.choices(pieces, k=generator.randrange(4))) for name in "ab"}


@pytest.mark.parametrize(
    "template",
    [
        "https://a.test{a}{b}",
        "https://a.test:8443{a}",
        "https://{a}.a.test/{b}",
        "https://{a}:{b}@a.test/",
        "https://a.test/{a:raw}{b:raw}",
        "/{a}/{b}",
        "/{a:raw}{b}",
        "?{a}",
        "{a}://a.test/",
    ],
)
def test_no_value_leads_to_another_site(template):
    pieces = ["/", "//", "\\", "@", ".", ":", "?", "#", "b.test", "%2F", "\t", "https", "。"]
    reached = 0
    for values in odd_values(pieces):
        try:
            url = weburl.normalize(build(values, url=template).url, "https://a.test/")
        except BadInputError:
            continue
        assert not url or f".{weburl.host_of(url)}".endswith(".a.test"), values
        reached += bool(url)
    assert reached


def test_no_value_becomes_a_secret():
    pieces = ["{", "}", "%7B", "%7D", "secret.k", "sec", "ret.k}", "{secret.k}", "x"]
    known = {"k": "HIDDEN"}
    for values in odd_values(pieces):
        joined = values["a"] + values["b"]
        url = "https://a.test/?k={secret.k}&v={a}{b}"
        form = build(values, url=url, form=[{"name": "v", "value": "{a}{b}"}])
        sent = secrets.fill(weburl.normalize(form.url), known)
        assert unquote(sent) == f"https://a.test/?k=HIDDEN&v={joined}"
        assert parse_qsl(secrets.fill(form.body.decode(), known), True) == [("v", joined)]
        body = build(values, url=url, json='["{a}", "{a}{b}", "{secret.k}"]').body.decode()
        assert json.loads(secrets.fill(body, known)) == [values["a"], joined, "HIDDEN"]
        assert not build(values, url="{a}{b}", body="{a}{b}").has_secrets

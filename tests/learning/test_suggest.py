import pytest

from fyke import v1
from fyke.errors import BadInputError
from fyke_extractor.learning import suggest_field
from fyke_extractor.learning.document import Document
from tests.learning.references import page_of, records_of

CARD = """<article class="card"><img src="/{0}.jpg"><h3><a href="/{0}">{0}</a></h3>
<p class="card-price">${1}</p><ul><li>{0}1<li>{0}2</ul><i></i></article>"""
PAGE = page_of(
    "<h1>Trees</h1><table><tr><th>Grown in<td>Wales<tr><th>Since<td>May</table>"
    + "".join(CARD.format(*row) for row in [("ash", "5.50"), ("elm", "1,200.00"), ("oak", "7.25")])
)
DOCUMENT = Document(PAGE)


def positions(css):
    return [DOCUMENT.position(each) for each in DOCUMENT.root.select(css)]


def click(css, **more):
    return suggest_field(v1.SuggestFieldRequest(page=PAGE, position=positions(css)[-1], **more))


def values(field, each=None):
    job = v1.Job(name="job", rules=[v1.Rule(each=each, fields=[field])])
    return [record[field.name] for record in records_of(job, PAGE)]


def test_an_element_in_a_list_suggests_the_list():
    found = click("p")
    assert (found.field.name, found.each.steps) == ("price", ["css article.card"])
    assert [each["amount"] for each in values(found.field, found.each)] == [5.5, 1200, 7.25]
    assert found.matches == found.page_matches == positions("p")
    assert found.records == positions("article")
    assert [each["amount"] for each in values(found.page_field)[0]] == [5.5, 1200, 7.25]


@pytest.mark.parametrize(
    ("css", "attribute", "name", "first"),
    [
        ("a", "", "title_2", "ash"),
        ("a", "href", "link", "https://site.example/ash"),
        ("img", "", "image", "https://site.example/ash.jpg"),
        ("li", "", "item", ["ash1", "ash2"]),
        ("h1", "", "title_2", "Trees"),
    ],
)
def test_a_field_for_a_rule_with_each(css, attribute, name, first):
    each = v1.Chain(steps=["css article"])
    found = click(css, each=each, attribute=attribute, taken=["title"])
    assert not found.HasField("each")
    assert (found.field.name, values(found.field, each)[0]) == (name, first)
    assert found.matches == positions(css)


def test_a_labelled_value_is_named_for_its_label():
    found = click("tr:first-child td")
    assert not found.HasField("each")
    assert found.field.name == "grown_in"
    assert found.field.first_of[0].steps == ['css th:contains("Grown in") + td:text']


def test_nothing_to_read_is_an_error():
    with pytest.raises(BadInputError, match="has no text"):
        click("i")
    with pytest.raises(BadInputError, match="position"):
        suggest_field(v1.SuggestFieldRequest(page=PAGE, position=999))


def test_links_with_no_box_around_them_are_a_list():
    tags = [["red", "wool"], [], ["silk", "grey", "thin"], ["blue"]]
    links = ("".join(f"<a class=tag>{tag}</a>" for tag in each) for each in tags)
    page = page_of("".join(f"<div><h3><a>Coat</a></h3>{each}</div>" for each in links))
    document, each = Document(page), v1.Chain(steps=["css div"])
    position = document.position(document.root.select_one("a.tag"))
    field = suggest_field(v1.SuggestFieldRequest(page=page, position=position, each=each)).field
    job = v1.Job(name="job", rules=[v1.Rule(each=each, fields=[field])])
    assert [record[field.name] for record in records_of(job, page)] == tags

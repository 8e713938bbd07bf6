"""Learning a list of values, where a second page has other subheadings."""

import pytest

from fyke_extractor.learning import learn
from tests.learning.references import page_of, records_of, request_for

EXAMPLE = {"title": "Soup", "ingredients": ["leeks", "salt", "water"]}


def recipe(title, heading, items):
    rows = "".join(f"<li class=part>{each}</li>" for each in items)
    return page_of(
        f"<title>{title}</title><h1>{title}</h1><article class=tag-{title.lower()}x>"
        f"<h3>Ingredients</h3>{heading}<ul>{rows}</ul></article>",
        f"https://site.example/{title}",
    )


def learned(second):
    first = recipe("Soup", "", EXAMPLE["ingredients"])
    response = learn(request_for([first, second], EXAMPLE))
    return records_of(response.job, second)[0]["ingredients"], "\n".join(response.notes)


def test_a_subheading_before_the_list_does_not_lose_it():
    found, notes = learned(recipe("Cake", "<h4>For the dough</h4>", ["flour", "eggs"]))
    assert found == ["flour", "eggs"]
    assert "subheading" not in notes


@pytest.mark.parametrize("item", ["Icing:", "<b>Icing</b>", "<span class=group-title>Icing</span>"])
def test_a_subheading_written_as_an_item_is_left_out_with_a_note(item):
    found, notes = learned(recipe("Cake", "", ["<b>2</b> eggs", "flour", item, "sugar"]))
    assert found == ["2 eggs", "flour", "sugar"]
    assert "ingredients has 'Icing" in notes and "such items are left out" in notes


def test_what_the_example_has_is_no_subheading():
    items = ["<b>leeks</b>", "salt", "water", "oil"]
    page = recipe("Soup", "", items)
    job = learn(request_for([page], EXAMPLE)).job
    assert records_of(job, page)[0]["ingredients"] == ["leeks", "salt", "water", "oil"]


def test_steps_may_be_paragraphs_on_one_page_and_a_list_on_another():
    page = "<h1>Soup</h1><p>Talk</p><div class=method>{}</div>".format
    example = {"title": "Soup", "steps": ["Chop.", "Boil."]}
    job = learn(request_for([page_of(page("<p>Chop.<p>Boil."))], example)).job
    second = page_of(page("<ol><li>Mix.<li>Bake.</ol>"))
    assert records_of(job, second)[0]["steps"] == ["Mix.", "Bake."]

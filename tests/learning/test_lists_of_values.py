"""Learning a list of values, where a second page has other subheadings."""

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


def test_a_subheading_written_as_an_item_gets_a_note():
    _, notes = learned(recipe("Cake", "", ["flour", "eggs", "Icing:", "sugar"]))
    assert "ingredients has 'Icing:', which looks like a subheading" in notes

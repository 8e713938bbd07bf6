"""Altered copies of pages, for what the data lacks: short pages, other languages, bare markup.

Each function changes a cleaned tree, and gives the true text that goes with it.
"""

import codecs

from fyke.content import dom
from fyke.content.article.outline import Outline
from scripts.article_model.labels import matched_shares

PROSE = ("article", "documentation")


def shortened(tree, truth, chance):
    """Only the start of the content is left."""
    blocks = Outline(tree).blocks
    shares = matched_shares([block.text for block in blocks], truth)
    content = [block for block, share in zip(blocks, shares, strict=True) if share > 0.5]
    count = chance.randint(1, 4)
    for block in content[count:]:
        for node in block.nodes:
            node.extract()
    for block in content[:count]:
        for node in block.nodes:
            node.data = " ".join(node.data.split(" ")[: chance.choice((6, 15, 60))]) + " "
    return "\n".join("".join(node.data for node in block.nodes) for block in content[:count])


def foreign(tree, truth, chance):
    """No word is known."""
    for node in list(tree.descendants):
        if isinstance(node, dom.Text):
            node.data = codecs.encode(node.data, "rot13")
    return codecs.encode(truth, "rot13")


def unnamed(tree, truth, chance):
    """No class or id says what an element is."""
    for element in tree.select("[class], [id]"):
        element.attrs.pop("class", None)
        element.attrs.pop("id", None)
    return truth


def variants_of(case, chance):
    """The alterations to train on for this page, drawn at random."""
    is_prose = case["type"] in PROSE
    rates = ((shortened, 0.25 * is_prose), (foreign, 0.15), (unnamed, 0.1))
    return [alter for alter, rate in rates if chance.random() < rate]

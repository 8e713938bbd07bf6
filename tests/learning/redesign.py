"""A seeded redesign of the shop: classes renamed, wrappers added, order changed."""

import random
import string

from fyke.content.dom import Element, parse_html

_WORDS = "tile unit entry slot panel figure blurb piece plate frame badge strip".split()


class Redesign:
    def __init__(self, seed):
        self._seed = seed
        self._style = ("words", "hashes", "modules", "none")[seed % 4]

    def _rng(self, *about):
        """The same choice for the same part on every page."""
        return random.Random(f"{self._seed} {about}")

    def _renamed(self, name):
        rng = self._rng("class", name)
        noise = "".join(rng.choices(string.ascii_letters + string.digits, k=5))
        word = "-".join(rng.sample(_WORDS, 3))
        return {"words": word, "hashes": f"css-1{noise}", "modules": f"{word}__7{noise}"}.get(
            self._style
        )

    def __call__(self, body):
        page = parse_html(body)
        main = page.select_one("main")
        parts = {each: (each.tag, each.attr("class")) for each in main.select("*")}
        for box in main.select("div.product, article.card"):
            self._shuffle(box, parts[box])
        if (related := main.select_one("section.related")) and self._rng("top").random() < 0.5:
            main.insert(0, related.extract())
        for element, part in parts.items():
            self._restyle(element, part)
        return page.html.encode()

    def _shuffle(self, box, part):
        children = box.select(":scope > *")
        self._rng("order", part).shuffle(children)
        for child in children:
            box.append(child.extract())

    def _restyle(self, element, part):
        tag, name = part
        rng = self._rng("style", part)
        if name:
            del element.attrs["class"]
            if renamed := self._renamed(name):
                element.attrs["class"] = renamed
        if tag in ("h1", "h3", "p", "article") and rng.random() < 0.4:
            element.tag = {"h1": "h2", "h3": "h4", "p": "span", "article": "section"}[tag]
        if tag in ("h1", "h3", "p", "article", "ul", "table") and rng.random() < 0.6:
            wrapper = element.wrap(Element("div"))
            if renamed := self._renamed(f"around {part}"):
                wrapper.attrs["class"] = renamed

"""The product's code, where its URL has one."""

import re
from urllib.parse import unquote

from fyke_extractor.auto.product.layout import ProductLayout

_NAMED_PARAMETER = re.compile(
    r"(?:^|&)(?:sku|skuid|pid|(?:products?|prod|item|goods|article)_?(?:id|no|code)|id_product"
    r"|i_?code|art(?:ikel)?_?(?:id|nr|no))"
    r"=([\w-]{2,})",
    re.IGNORECASE,
)
_ANY_ID_PARAMETER = re.compile(r"(?:^|&)id=([\w-]{3,})", re.IGNORECASE)
_LONG = re.compile(
    r"(?<![A-Za-z0-9])(?:[a-z]{0,3}((?:(?<=/)[A-Z]{2,4}-)?\d{5,}(?:_\d{2,}(?=\.|$))?)"
    r"|(?:pid|sku)?((?=[A-Z]*\d)[A-Z0-9]{8,}))(?![A-Za-z0-9])"
)
_WHOLE_PART = re.compile(r"/((?=\d*[A-Z])[A-Z\d]{2,12}(?:-[A-Z\d]{2,12}){1,2})(?:/|\.html?$|$)")
# Short numbers are ids only in the places where platforms put them.
_SHORT = re.compile(
    r"(?:/(?:p|id|item|goods|produ[ck]t[os]?|products_id)/|-p-?)(\d{2,4})(?:/|\.html?$|$)"
    r"|(?<!\d)/(?!20[0-3]\d)(\d{2,4})-[^/]+\.html$"
    r"|/([A-Z]{1,4}-?\d{3,}[A-Z\d-]{0,8})(?:\.html?)?/?$"
)
# Letters and digits that end the path, and are no part of the product's name.
_MIXED = re.compile(r"[/_-]((?=(?:[a-z]*\d){4})(?=\d*[a-z])[a-z\d]{7,16})(?:\.[a-z]{3,4})?/?$")
_NUMBER = re.compile(r"(?<![^\W_])\d{2,4}(?![^\W_])")
_ID_FIELD = re.compile(r"(?:product|prod|item|goods|article|^)_?id|^product$|add-to-cart", re.I)


def code_in_url(layout: ProductLayout, url: str) -> tuple[str, bool]:
    """The code, or nothing, and whether it can hardly be anything else."""
    path, _, query = url.partition("?")
    path, name = unquote(path), layout.name
    # One in the midst of the name's words is the least likely.
    found = sorted(_LONG.finditer(path), key=lambda each: not _is_amid_words(each))
    in_path = [each[1] or each[2] for each in found]
    # A number in the name is a size or a model, unless the path has no other.
    in_path = [each for each in in_path if each.lower() not in name] or in_path
    # Capitals and digits that fill a part of the path are one code, hyphens and all.
    if in_path and (whole := _WHOLE_PART.search(path)) and in_path[-1] in whole[1]:
        in_path.append(whole[1])
    if codes := _NAMED_PARAMETER.findall(query) or in_path or _ANY_ID_PARAMETER.findall(query):
        return codes[-1], True
    if short := _SHORT.search(path):
        return short[short.lastindex or 0], False
    if (mixed := _MIXED.search(path)) and mixed[1] not in name:
        return mixed[1], False
    numbers = (each for each in _NUMBER.findall(path)[:-4:-1] if each not in name)
    return next((each for each in numbers if _is_sent_to_cart(layout, each)), ""), False


def _is_amid_words(found: re.Match[str]) -> bool:
    path = found.string
    return path[: found.start()].endswith("-") and bool(re.match("-[a-z]{3}", path[found.end() :]))


def _is_sent_to_cart(layout: ProductLayout, number: str) -> bool:
    fields = layout.tree.select(f"input[value='{number}']")
    return any(_ID_FIELD.search(each.attr("name") or "") for each in fields) or any(
        layout.tree.select_one(f"{tag}:is([data-id='{number}'], [data-product-id='{number}'])")
        for tag in ("button", "form")
    )

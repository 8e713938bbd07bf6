"""Price, SKU and availability from markup, with extruct: extruct_products.py FILE.html.gz...

Prints one JSON object: the CPU seconds, and each page's values.
"""

import gzip
import json
import sys
import time

import extruct
from price_parser import Price


def first(value):
    return value[0] if isinstance(value, list) and value else value


def read_page(body):
    try:
        syntaxes = ["json-ld", "microdata", "opengraph"]
        found = extruct.extract(body, syntaxes=syntaxes, uniform=True, errors="ignore")
    except ValueError:
        return {}
    items = [*found.get("json-ld", []), *found.get("microdata", [])]
    product = next((each for each in items if each.get("@type") == "Product"), {})
    offer = first(product.get("offers"))
    offer = offer if isinstance(offer, dict) else {}
    tags = first(found.get("opengraph")) or {}
    price = offer.get("price") or offer.get("lowPrice") or tags.get("product:price:amount")
    return {
        "price": Price.fromstring(str(first(price) or "")).amount_float,
        "sku": str(first(product.get("sku")) or "") or None,
        "availability": str(first(offer.get("availability")) or "").rpartition("/")[2] or None,
    }


if __name__ == "__main__":
    bodies = []
    for name in sys.argv[1:]:
        with gzip.open(name) as file:
            bodies.append(file.read())
    began = time.process_time()
    values = [read_page(body) for body in bodies]
    print(json.dumps({"seconds": time.process_time() - began, "values": values}))

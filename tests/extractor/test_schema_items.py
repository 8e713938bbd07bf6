"""The jsonld and microdata steps."""

import pytest

from tests.extractor.support import extract, failures_of, run, values_of

SHOP = '{"@type": "Organization", "name": "Shop"}'


def scripts(*blocks):
    return "".join(f'<script type="application/ld+json">{each}</script>' for each in blocks)


@pytest.mark.parametrize(
    "block",
    [
        '/* seo */ {"@type": "Product", "name": "A & B"}',
        '// seo\n{"@type": "Product", "url": "http://x", // it\n "name": "A & B"};',
        '<!-- seo --> {"@type": "Product", "name": "A & B"}',
        '<!--\n{"@type": "Product", "name": "A & B"}\n-->',
        '//<![CDATA[\n{"@type": "Product", "name": "A & B"}\n//]]>',
        '/*<![CDATA[*/{"@type": "Product", "name": "A & B"}/*]]>*/',
        '{"@type": "Product", "x": ["a\nb,]", ], "name": "A & B",\n}',
        '{"@type": "Product", "name": "A &amp; B"}',
        '{"@type": "Product", "name": "A &#38; B", "x": "it\\\'s 5\\% off"}',
        "{&quot;@type&quot;: &quot;Product&quot;, &quot;name&quot;: &quot;A &amp; B&quot;}",
        "{'@type': 'Product', name: 'A & B'}",
        SHOP + ',\n{"@type": "Product", "name": "A & B"}',
        '{"@graph": [' + SHOP + ', {"@type": ["Thing", "schema:Product"], "name": "A & B"}]}',
        '{"@type": "WebPage", "about": {"@type": "https://schema.org/Product", "name": "A & B"}}',
    ],
)
def test_jsonld_as_sites_write_it(block):
    assert run(scripts(SHOP, "", block), "jsonld Product", "jpath name") == ["A & B"]


def test_a_query_is_not_taken_for_an_entity():
    html = scripts('{"url": "/p?a=1&copy=2&amp;reg=3&notit;"}')
    assert run(html, "jsonld", "jpath url") == ["/p?a=1&copy=2&reg=3&notit;"]


def test_the_pages_own_item_comes_before_those_in_lists():
    others = '{"@type": "ItemList", "itemListElement": [{"@type": "Product", "name": "Other"}]}'
    html = scripts(others, '{"@type": "Product", "name": "Own"}', SHOP)
    assert run(html, "jsonld Product", "jpath name") == ["Own", "Other"]
    assert run(html, "jsonld Book organization", "jpath name") == ["Shop"]


@pytest.mark.parametrize("step", ["jsonld", "jsonld Product"])
def test_a_broken_block_does_not_pass_its_place_to_another(step):
    rule = {"fields": {"name": [step, "jpath ..name"], "other": "const x"}}
    extraction = extract(scripts('{"@type": "Product", "name": "5" nail"}', SHOP), rule)
    assert values_of(extraction)[0]["name"] is None
    assert failures_of(extraction) == [("ERROR", "name", step, 1)]
    extraction = extract(
        scripts('{"@type": "BreadcrumbList", "', '{"@type": "Product", "name": "Nail"}'), rule
    )
    assert values_of(extraction)[0]["name"] == "Nail"


def test_microdata_gives_items_as_jsonld_would():
    html = """
    <div itemscope itemtype="https://schema.org/Organization"><b itemprop=name>Shop</b></div>
    <div id=lamp itemscope itemtype="http://schema.org/Product" itemref="sku lamp">
      <a itemprop=name href=/x>Red <i hidden>x</i>lamp</a>
      <img itemprop=image src=1.jpg><img itemprop=image src="data:," data-src=2.jpg>
      <p itemprop=offers itemscope itemtype="https://schema.org/Offer">
        <span itemprop=price content=19.90>19,90 €</span>
        <time itemprop="validFrom validThrough" datetime=2027-01-02>today</time>
        <link itemprop=availability href="https://schema.org/InStock">
    </div><meta id=sku itemprop=sku content=A1>"""
    offer = {
        "@type": "Offer",
        "price": "19.90",
        "validFrom": "2027-01-02",
        "validThrough": "2027-01-02",
        "availability": "https://schema.org/InStock",
    }
    images = ["http://shop.test/a/1.jpg", "http://shop.test/a/2.jpg"]
    assert run(html, "microdata Product") == [
        {"@type": "Product", "name": "Red lamp", "image": images, "offers": offer, "sku": "A1"}
    ]
    assert run(html, "microdata Offer") == run(html, "css p", "microdata") == [offer]
    assert run(html, "microdata", "jpath name") == ["Shop", "Red lamp"]

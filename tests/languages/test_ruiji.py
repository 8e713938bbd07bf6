"""RuiJi's expressions, through the real engine."""

import pytest

from tests.languages.support import compiled, extracted, refusal

LISTING = """\
[block]
#listing
css .results:ohtml

[blocks]
@sidebar

[tile]
    #items
    css .item:ohtml

    [meta]
    #title
    css .name:text

    #views_i
    css div.info > span:eq(1):text
    regS / / 1

[meta]
#heading
css h1:text

[paging]
css .pager a[href]

[block]
#sidebar
css aside:ohtml
"""
PAGE = """<h1>Outside</h1><p class="item"><b class="name">Stray</b></p>
<div class="results"><h1>Found</h1>
  <div class="item"><b class="name">One</b>
    <div class="info"><span>by A</span><span>seen 12 times</span></div></div>
  <div class="item"><b class="name">Two</b>
    <div class="info"><span>by B</span><span>seen 7 times</span></div></div>
  <aside>Note</aside>
</div>"""


def records(text, html=PAGE):
    return extracted("rules.ruiji", text, html)


def test_a_root_with_metas_gives_one_record_of_its_metas_tiles_and_blocks():
    assert records(LISTING) == [
        {
            "heading": "Found",
            "items": [{"title": "One", "views": 12}, {"title": "Two", "views": 7}],
            "sidebar": [{"value": "<aside>Note</aside>"}],
        }
    ]


def test_a_root_with_only_a_tile_gives_a_record_for_each():
    text = "css .results\n[tile]\ncss .item\n\t[meta]\n\t#title\n\tcss .name:text"
    assert records(text) == [{"title": "One"}, {"title": "Two"}]


def test_a_meta_level_with_the_tile_belongs_to_the_block_and_tiles_have_a_default_name():
    text = "[TILE]\ncss .results .name:text\n[Meta]\n#title\ncss h1:text"
    assert records(text) == [{"title": "Outside", "tiles": [{"value": "One"}, {"value": "Two"}]}]


@pytest.mark.parametrize("head", ["", "[tile]\n", "[block]\n#all\n"])
def test_with_no_metas_each_value_is_a_record(head):
    links = '<a href="/1">a</a><a href="/2">b</a>'
    assert records(head + "css a[href]", links) == [{"value": "/1"}, {"value": "/2"}]


def test_the_root_is_the_first_block_that_nothing_refers_to():
    text = """
        [block]
        #inner
        css .results
        [meta]
        #title
        css h1:text

        [block]
        #outer
        [blocks]
        @inner
    """
    assert records(text) == [{"inner": {"title": "Found"}}]


def test_a_names_last_ending_gives_its_type():
    names = {"a_s": "7", "b_i": "7", "c_l": "9000000000", "d_f": "1.5", "e_d": "2", "f_b": "true"}
    names |= {"g_dt": "2022-06-01T08:00:00Z", "user_id": "7", "h_i_s": "7"}
    text = "[meta]\n" + "".join(f"#{name}\ncss #{name}:text\n" for name in names)
    html = "".join(f'<p id="{name}">{value}</p>' for name, value in names.items())
    assert repr(records(text, html)) == (
        "[{'a': '7', 'b': 7, 'c': 9000000000, 'd': 1.5, 'e': 2.0, 'f': True,"
        " 'g': '2022-06-01T08:00:00Z', 'user_id': '7', 'h_i': '7'}]"
    )


@pytest.mark.parametrize(
    ("paging", "steps"),
    [
        ("[pagging]\ncss a[href]", ["css main", "css a[href]"]),
        ("  [paging]\n  css a[href]", ["css main", "css li", "css a[href]"]),
        ("[paging]", []),
    ],
)
def test_paging_belongs_to_the_tile_only_when_it_is_indented(paging, steps):
    job = compiled("rules.ruiji", f"css main\n[tile]\ncss li\n{paging}")
    assert job.rules[0].next.link.steps == steps


DOUBLING = "".join(f"[block]\n#b{n}\n[blocks]\n@b{n + 1}\n@b{n + 1}\n" for n in range(15))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[tiles]\ncss a", "1:1: unknown section [tiles]; did you mean 'tile'?"),
        ("[meta]\n  css a", "2:3: a field begins with its name"),
        ("[meta]\n#a\n\tcss a\n\treg /(/", "4:"),
        ("[meta]\n#a\n  cs a", "3:3: there is no step 'cs'"),
        ("[meta]\n#a\n#b\ncss b", "2:1: a selector must follow"),
        ("[meta]\n#a\ncss a\n#a_i\ncss b", "4:1: two fields are named 'a'"),
        ("#a\n[blocks]\n@b\n[block]\n#b\n[blocks]\n@a", "7:1: the block 'a' would contain itself"),
        (DOUBLING + "[block]\n#b15", "12:1: this block would hold more than 10,000 fields"),
        ("[block]\n[tile]", "1:1: this expression extracts nothing"),
    ],
    ids=range(9),
)
def test_a_mistake(text, expected):
    assert refusal("rules.ruiji", text).startswith(expected)

import pytest

from fyke.languages.editing.yaml_editor import YamlEditor, value_of


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("m:\n  a: 1  # one\n\n# next\nz: 2\n", "m:\n  a: 1  # one\n  b: new\n\n# next\nz: 2\n"),
        ("m:\r\n    a: 1\r\n", "m:\r\n    a: 1\r\n    b: new\r\n"),
        ("m:\n  a: |\n    text\nz: 2", "m:\n  a: |\n    text\n  b: new\nz: 2"),
        ("m:\n  b:\n    - old\n  c: 1\n", "m:\n  b: new\n  c: 1\n"),
        ("x: &x 1\nm:\n  a: *x", "x: &x 1\nm:\n  a: *x\n  b: new"),
        ("m: {a: 1}\n", "m: {a: 1, b: new}\n"),
        ("m: { a: 1, }\n", "m: { a: 1, b: new }\n"),
        ("m: {}\n", "m: {b: new}\n"),
        ("m: {b: [old], c: 1}\n", "m: {b: new, c: 1}\n"),
        ("x: &x\n  m:\n    a: 1\n<<: *x\n", "x: &x\n  m:\n    a: 1\n    b: new\n<<: *x\n"),
    ],
)
def test_setting_a_key_leaves_the_rest_as_written(text, edited):
    editor = YamlEditor(text)
    editor.set(value_of(editor.root, "m"), "b", "new")
    assert editor.result() == edited


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("s:\n- a\nz: 1\n", "s:\n- a\n- k: v\nz: 1\n"),
        ("s: &s\n    -   a\n", "s: &s\n    -   a\n    - k: v\n"),
        ("s: [a]\n", "s: [a, {k: v}]\n"),
    ],
)
def test_an_item_is_appended_in_the_lists_own_style(text, edited):
    editor = YamlEditor(text)
    editor.append(value_of(editor.root, "s"), {"k": "v"})
    assert editor.result() == edited


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("a: 1\nb:\n  c: 2\n# about z\nz: 3\n", "a: 1\n# about z\nz: 3\n"),
        ("a: 1\nb: 2", "a: 1\n"),
        ("{b: 1, z: 2}", "{z: 2}"),
        ("a: 1\n", "a: 1\n"),
    ],
)
def test_removing_a_key(text, edited):
    editor = YamlEditor(text)
    editor.remove(editor.root, "b")
    assert editor.result() == edited

"""What a person does in the console, for the tests in Chromium."""

import pytest

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=60_000)


async def press(tab, name):
    await tab.get_by_role("button", name=name, exact=True).last.click()


async def follow(tab, name):
    await tab.get_by_role("link", name=name, exact=True).first.click()


async def fetch(tab, url):
    await tab.locator("main[data-ready]").wait_for()
    await tab.get_by_label("The page's URL").fill(url)
    await press(tab, "Fetch")
    await expect(tab.locator("#summary")).to_contain_text("record")
    return tab.frame_locator("#frame")


async def add_field(tab, element, name):
    await element.click()
    await tab.get_by_label("Field name").fill(name)
    await press(tab, "Add field")
    await tab.locator(f"#results [data-field={name}]").wait_for()

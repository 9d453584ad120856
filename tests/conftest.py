import os
import shutil

import pytest

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        message = "The browser tests need `chromium` on PATH."
        if os.environ.get("CI"):
            pytest.fail(message)
        pytest.skip(message)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A fresh tab. Any console error or uncaught exception in it fails the test."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.stack or error.message))
    yield page
    page.context.close()
    assert not errors, "The page reported errors:\n" + "\n".join(errors)


@pytest.fixture(scope="session")
def server():
    """The address of an explorer that serves the samples."""
    from explorer import started

    with started() as (_, url):
        yield url


@pytest.fixture
def explorer(page, server):
    """The page, with `open(**url_keys)`, `click(selector)` and more: see tests/explorer.py."""
    from explorer import Explorer

    return Explorer(page, server)

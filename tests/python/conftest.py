"""Tests of what other programs make of hornpipe, such as Chromium, BenchExec and a terminal."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, sync_playwright


@pytest.fixture(scope="session")
def root() -> Path:
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def hornpipe(root: Path) -> Path:
    """The program that HORNPIPE names, or else the debug build."""
    return Path(os.environ.get("HORNPIPE", root / "target/debug/hornpipe")).resolve(strict=True)


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(browser: Browser) -> Iterator[Page]:
    """A tab in which an error, a dialogue or a request for a second file fails the test."""
    page = browser.new_page()
    faults: list[object] = []
    requests: list[str] = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert faults == []
    assert [url for url in requests if not url.startswith("blob:")] == [page.url.partition("#")[0]]
    page.close()

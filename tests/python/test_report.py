"""The page that `verify --report` writes, in Chromium."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import pytest
from playwright.sync_api import Browser, Page, expect

Reporter = Callable[..., Page]

NESTED = """let main a i =
  (* é 😀 *) assert (Array.length a = 0 ||
    a.(0) / 2 <> 7 / (i * i + 1))
"""
MARKUP = "</code></script><img src=x onerror=alert(1)> &amp; <!--"


@pytest.fixture
def report(tab: Page, hornpipe: Path, tmp_path: Path) -> Reporter:
    """Verifies in `tmp_path` and opens the page. What was printed goes to `out.json`."""

    def show(status: int, *arguments: str | Path) -> Page:
        command = [hornpipe, "verify", *arguments, "--report=page.html", "--format=json"]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        assert ran.returncode == status, ran
        (tmp_path / "out.json").write_bytes(ran.stdout)
        tab.goto((tmp_path / "page.html").as_uri())
        dangling = """[...document.querySelectorAll("a[href]")].map(a => a.hash)
            .filter(hash => document.querySelectorAll(hash).length != 1).slice(0, 5)"""
        assert tab.evaluate(dangling) == []
        return tab

    return show


def test_each_check_is_marked_exactly(report: Reporter, tmp_path: Path) -> None:
    (tmp_path / "a.ml").write_bytes(NESTED.replace("\n", "\r\n").encode())
    page = report(1, "a.ml")
    assert page.locator(".line code").all_text_contents() == NESTED.splitlines()
    chips = page.locator(".line .chip").all()
    assert len(chips) == len(json.loads((tmp_path / "out.json").read_text())["checks"]) == 3
    expect(page.locator("mark.nested").first).to_have_text("a.(0)")
    ranges = []
    for chip in chips:
        chip.focus()
        ranges.append(page.evaluate("[...CSS.highlights.get('check')][0].toString()"))
    assert ranges[0].startswith("assert (Array") and ranges[0].endswith("i + 1))")
    assert ranges[1:] == ["a.(0)", "7 / (i * i + 1)"]


def test_text_stays_text(report: Reporter, tmp_path: Path) -> None:
    name = '"><img src=x onerror=alert(2)>.ml'
    text = f'(* {MARKUP} \0\x1b *)\nlet f s x = assert (x <> 1)\nlet main x = f "{MARKUP}" x'
    (tmp_path / name).write_text(text)
    (tmp_path / "wrong.ml").write_text(f'let x = 1 + "{MARKUP}"')
    page = report(2, ".")
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("h2")).to_have_text([name, "wrong.ml"])
    expect(page.locator("#f0-1")).to_have_text(f"(* {MARKUP} \ufffd\ufffd *)")
    expect(page.locator(".path")).to_contain_text(MARKUP)
    expect(page.locator("#f1 mark")).to_have_text(f'"{MARKUP}"')
    expect(page.locator("#f1 .card")).to_contain_text("Rejected: this expression has type")


def test_what_was_inferred_stands_at_its_place(report: Reporter, root: Path) -> None:
    examples = root / "examples"
    page = report(0, examples / "iter.ml", examples / "temporal/all_three.ml", "--termination")
    expect(page.locator("#f0 .line:has-text('let rec iter') + .note")).to_contain_text("val iter")
    for clause in ["ends by n", "invariant exists", "emits Send^"]:
        expect(page.locator(".source .note", has_text=clause).first).to_be_visible()
    assert page.locator(".proof circle").count() > 1
    assert page.locator(".proof .back").count() > 0


def test_counterexamples_are_drawn(report: Reporter, root: Path) -> None:
    examples = root / "examples"
    files = ["heap/doubly_linked_broken.ml", "temporal/server_broken.ml", "pointer/ring_broken.wl2"]
    defs = examples / "pointer/shapes.defs"
    page = report(1, *(examples / file for file in files), "--defs", defs)
    assert page.locator("#f0 .card .cell").count() > 2
    expect(page.locator("#f1 .lasso").first).to_contain_text("answer repeats")
    expect(page.locator("#f1 .endless").first).to_have_text("Query^w")
    expect(page.locator("#f1 .choices").first).to_contain_text("Random.bool")
    expect(page.locator("#f2 .path")).to_contain_text("free(0x1)")
    expect(page.locator("#f2 .card .edge")).to_have_count(2)


def test_a_shared_module_is_shown_once_at_its_worst(report: Reporter, tmp_path: Path) -> None:
    (tmp_path / "util.ml").write_text("let f x = 1 / x")
    (tmp_path / "a.ml").write_text("let main () = Util.f 1")
    (tmp_path / "b.ml").write_text("let main () = Util.f 0")
    page = report(1, ".")
    expect(page.locator(".source")).to_have_count(3)
    expect(page.locator("mark")).to_have_class("fails")
    page.locator(".card").get_by_role("link", name="b.ml, line 1").click()
    expect(page.locator(":target")).to_have_text("let main () = Util.f 0")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_keys_suffice_without_scripts(
    report: Reporter, browser: Browser, root: Path, scheme: Literal["light", "dark"]
) -> None:
    address = report(0, root / "examples/iter.ml").url
    page = browser.new_page(java_script_enabled=False, color_scheme=scheme)
    page.goto(address)
    paper = "rgb(255, 255, 255)" if scheme == "light" else "rgb(15, 19, 24)"
    expect(page.locator("body")).to_have_css("background-color", paper)
    expect(page.get_by_text("the assertion holds")).to_be_hidden()
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_text("the assertion holds")).to_be_visible()
    page.close()


def test_a_long_file_makes_a_page_in_proportion(report: Reporter, tmp_path: Path) -> None:
    lines = [f"let x{n} = {n}" if n % 10 else f"let () = assert ({n} > 0)" for n in range(1, 20001)]
    (tmp_path / "a.ml").write_text("\n".join(lines))
    page = report(0, "a.ml")
    assert (tmp_path / "page.html").stat().st_size < 200 * len(lines)
    page.locator("#f0-20000 .chip").click()
    expect(page.locator(":target")).to_be_in_viewport()

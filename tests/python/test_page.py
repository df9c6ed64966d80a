"""The page that `bench` writes, in Chromium."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import Page, expect

# The results of `tests/results` have a task and a solver's output that try to be markup.
HOSTILE_NAME = "<img src=x onerror=alert(1)> & {{}}.smt2"
HOSTILE_OUTPUT = "</script><script>alert(2)</script>"


def show(tab: Page, hornpipe: Path, results: Path, folder: Path, *options: str | Path) -> Page:
    file = folder / "report.html"
    subprocess.check_output([hornpipe, "bench", "report", results, "--html", file, *options])
    tab.goto(file.as_uri())
    return tab


@pytest.fixture
def page(tab: Page, hornpipe: Path, root: Path, tmp_path: Path) -> Page:
    results = root / "tests/results/version-1.jsonl"
    return show(tab, hornpipe, results, tmp_path, "--scatter", tmp_path / "scatter.svg")


def column(page: Page, number: int) -> list[str]:
    return page.locator(f"#tasks td:nth-child({number})").all_inner_texts()


def test_names_and_output_stay_text(page: Page) -> None:
    assert f"suite/{HOSTILE_NAME}" in column(page, 1)
    expect(page.locator("#tasks")).to_contain_text(HOSTILE_OUTPUT)
    expect(page.locator("#disagreements")).to_contain_text(HOSTILE_NAME)
    expect(page.locator("img")).to_have_count(0)


def test_the_table_sorts_by_time(page: Page) -> None:
    header = page.locator("#tasks").get_by_role("button", name="z3")
    header.click()
    ascending = column(page, 4)
    times = [int(cell.split(" ms")[0].split()[-1]) for cell in ascending if " ms" in cell]
    assert len(times) > 2 and times == sorted(times) and " ms" not in ascending[-1]
    header.click()
    assert column(page, 4)[0] == ascending[-1]


def test_the_table_filters(page: Page) -> None:
    page.get_by_label("Name").fill("BROKEN")
    assert column(page, 1) == ["suite/double_broken.smt2", "suite/sum_broken.ml"]
    page.get_by_label("Name").fill("")
    page.locator("#kind").select_option(label="wrong")
    assert column(page, 1) == [f"suite/{HOSTILE_NAME}"]
    page.locator("#whose").select_option(label="hornpipe")
    expect(page.get_by_role("status")).to_have_text("No tasks")


def centres(svg: Path) -> list[float]:
    """The coordinates of the markers, in the units of the plot."""
    found = []
    for polygon in ElementTree.parse(svg).iterfind(".//{*}polygon"):
        corners = [corner.split(",") for corner in polygon.attrib["points"].split()]
        found += [sum(map(float, axis)) / len(corners) for axis in zip(*corners, strict=True)]
    return found


def test_the_scatter_plot_follows_the_pair(page: Page, tmp_path: Path) -> None:
    def save(name: str) -> Path:
        with page.expect_download() as download:
            page.locator("#pair").get_by_role("button", name="Save as SVG").click()
        download.value.save_as(tmp_path / name)
        return tmp_path / name

    written = centres(tmp_path / "scatter.svg")
    assert centres(save("first.svg")) == pytest.approx(written, abs=2)
    page.locator("#up").select_option(label="liar")
    expect(page.locator("#scatter")).to_contain_text("liar (s)")
    assert centres(save("second.svg")) != pytest.approx(written, abs=2)
    page.locator("#scatter g polygon").last.hover(force=True)
    expect(page.locator("#pointed")).to_contain_text("suite/")


def test_a_large_page_is_usable(tab: Page, hornpipe: Path, root: Path, tmp_path: Path) -> None:
    results = tmp_path / "large.jsonl"
    results.write_bytes(subprocess.check_output([root / "scripts/generate-results", "100000"]))
    page = show(tab, hornpipe, results, tmp_path)
    status = page.get_by_role("status")
    page.get_by_role("button", name="Next").click()
    expect(status).to_have_text("101–200 of 50000")
    page.locator("#tasks").get_by_role("button", name="made-up-2").click()
    page.get_by_label("Name").fill("problem-04999")
    expect(status).to_have_text("1–10 of 10")
    assert page.locator("*").count() < 15_000

"""The built site in real Chromium."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mlharbour.course import Course

DOCS = Path(__file__).parents[2] / "docs"
AXE = DOCS.parent / "node_modules" / "axe-core" / "axe.min.js"
FINDINGS = """async () => {
  const style = document.head.appendChild(document.createElement("style"));
  style.textContent = "* { transition: none !important }";
  const findings = [];
  const aboutColour = ["color-contrast", "link-in-text-block"];
  for (const [scheme, runOnly] of [["default"], ["slate", aboutColour]]) {
    document.body.dataset.mdColorScheme = scheme;
    const { violations } = await axe.run({ runOnly, resultTypes: ["violations"] });
    for (const { impact, id, nodes } of violations) {
      if (["serious", "critical"].includes(impact)) {
        findings.push(`${scheme} ${id}: ${nodes[0].html.slice(0, 99)} ${nodes[0].failureSummary}`);
      }
    }
  }
  return findings;
}"""
PAGES = [
    f"{path.relative_to(DOCS).with_suffix('').as_posix()}/".removesuffix("index/")
    for path in sorted([*DOCS.rglob("*.md"), *Course(DOCS.parent).notebooks])
    if path.stem != "your-runs"
]


def wait_for_scripts(page):
    expect(page.locator("[data-curves], :is([data-convolution], [data-toy]):empty")).to_have_count(
        0, timeout=30_000
    )


@pytest.mark.parametrize("path", PAGES)
def test_a_page_is_whole_and_fits_a_phone(visit, address, path):
    page = visit(path, viewport={"width": 375, "height": 700})
    wait_for_scripts(page)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    urls = page.evaluate("[...document.querySelectorAll('img, a[href]')].map(e => e.src ?? e.href)")
    for url in {url.partition("#")[0] for url in urls if url.startswith(address)}:
        assert page.request.get(url).ok, url
    assert page.locator("img:not([alt])").count() == 0
    inline = page.locator(":not(pre) > code").all_text_contents()
    assert [each for each in inline if each.startswith(("text\n", "python\n", "sh\n"))] == []
    assert page.locator(".md-header .wordmark b").inner_text() == "ML"


@pytest.mark.parametrize("path", PAGES)
def test_a_page_has_no_serious_fault_of_accessibility(visit, need, path):
    need(AXE.exists(), "npm: run `make assets`")
    page = visit(path)
    wait_for_scripts(page)
    page.evaluate(AXE.read_text(encoding="utf-8"))
    assert page.evaluate(FINDINGS) == []


def test_the_tutorial_first_loads_under_a_megabyte(browser, address):
    """Even with no compression, which any real host adds."""
    page, responses = browser.new_page(), []
    page.on("response", lambda response: responses.append(response))
    with page.expect_response("**/search_index.json"), page.expect_worker():
        page.goto(address + "tutorial/")
    page.locator(".chart").first.wait_for()
    assert 100_000 < sum(len(page.request.get(each.url).body()) for each in responses) < 1_000_000


def test_start_learning_leads_to_the_tutorial_with_its_output_folded(browser, address):
    page = browser.new_page()
    page.goto(address)
    page.get_by_role("link", name="Start learning").click()
    page.get_by_role("table").get_by_role("link", name="How TO / NOT TO").click()
    first_log = page.locator("details", has_text="The log of").first
    expect(first_log.locator("pre")).to_be_hidden()
    first_log.locator("summary").click()
    expect(first_log.locator("pre")).to_contain_text("epoch 200/200")
    expect(page.get_by_text("The answer of the published model-e")).to_be_visible()


def test_a_lesson_downloads_as_a_notebook_and_shows_its_mistakes(browser, address, cifar10):
    page = browser.new_page()
    for lesson in ("first-cnn", "baseline"):
        page.goto(f"{address}foundations/{lesson}/")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download as a notebook").click()
        assert download.value.suggested_filename == f"{lesson}.ipynb"
        assert json.loads(download.value.path().read_bytes())["nbformat"] == 4
    expect(page.locator(".gallery--mistakes img")).to_have_count(8)

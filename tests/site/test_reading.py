"""What a reader does with a lesson, in real Chromium: copy, search, and read on a phone."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mlharbour.course import Course

NOTEBOOKS = Course(Path(__file__).parents[2]).notebooks
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}

# The words of these elements that are split over two lines, though a line could hold them.
BROKEN_WORDS = """(all) => all.flatMap((element) => {
  const [text, range] = [element.firstChild, document.createRange()];
  return [...(text?.data ?? "").matchAll(/\\w{2,25}/g)].flatMap(({ 0: word, index }) => {
    range.setStart(text, index);
    range.setEnd(text, index + word.length);
    return new Set([...range.getClientRects()].map(({ top }) => top)).size > 1 ? [word] : [];
  });
})"""
TEXT_UNDER_THE_BUTTON = """(all) => all.filter((pre) => {
  const [button, range] = [pre.querySelector("nav").getBoundingClientRect(), new Range()];
  range.selectNodeContents(pre.querySelector("code"));
  return [...range.getClientRects()].some((text) => text.width > 0 && text.top < button.bottom &&
    text.right > button.left && text.left < button.right);
}).map((pre) => pre.textContent)"""


def address_of(notebook):
    return notebook.as_posix().partition("/docs/")[2].replace(".ipynb", "/")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_copies_its_code_and_describes_its_pictures(visit, path):
    page = visit(address_of(path), permissions=["clipboard-read", "clipboard-write"])
    cells = json.loads(path.read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    for number, source in enumerate(code):
        page.locator(".language-python [data-clipboard-target]").nth(number).click()
        assert page.evaluate("navigator.clipboard.readText()").strip() == source.strip()
    shown = page.locator("article img").evaluate_all("all => all.map((each) => each.alt)")
    assert shown == [cell["metadata"]["alt"] for cell in cells if "alt" in cell["metadata"]]


@pytest.mark.parametrize("path", ["foundations/torch-nn/", "tutorial/"])
def test_equations_are_typeset_and_solutions_folded_without_scripts(visit, path):
    page = visit(path, java_script_enabled=False)
    expect(page.locator(".equation mfrac").first).to_be_visible()
    assert not re.search(r"\$|\\frac", page.locator("article").inner_text())
    solution = page.locator("details", has=page.get_by_text("Solution", exact=True)).first
    expect(solution.locator("pre")).to_be_hidden()
    solution.locator("summary").click()
    expect(solution.locator("pre")).to_contain_text("return")


@pytest.mark.parametrize("term", ["overfitting", "learning rate", "dropout", "backpropagation"])
def test_a_search_leads_first_to_the_definition(visit, term):
    page = visit("")
    page.get_by_role("textbox", name="Search").fill(term)
    page.keyboard.press("End")
    first = page.locator(".md-search-result a[href*='#']").first
    anchor = term.replace(" ", "-")
    expect(first).to_have_attribute("href", re.compile(f"glossary/.*#{anchor}$"), timeout=30_000)


def test_a_notebooks_prose_is_indexed_with_its_section(visit, address):
    index = visit("").request.get(address + "search/search_index.json").json()["docs"]
    (found,) = [each for each in index if "adds a border of zeros so that" in each["text"]]
    assert found["location"] == "foundations/convolution/#padding-and-stride"


@pytest.mark.parametrize(
    "path",
    ["tutorial/", "train-it-fast/", "foundations/first-cnn/", "manual/commands/", "results/"],
)
def test_on_a_phone_nothing_is_covered_split_or_tiny(visit, path):
    page = visit(path, **PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.locator("pre:has(nav)").first.wait_for()
    assert page.locator("pre:has(nav)").evaluate_all(TEXT_UNDER_THE_BUTTON) == []
    assert page.locator("article :is(:not(pre) > code, td, td a)").evaluate_all(BROKEN_WORDS) == []
    assert set(
        page.locator(".whole").evaluate_all("all => all.map((e) => e.getClientRects().length)")
    ) <= {1}
    # Plots are drawn at 160 dots to the inch, and their smallest labels at 9 points.
    shrunk = "all => all.map((each) => each.width / each.getAttribute('width'))"
    for share in page.locator("img.plot[height]:not([data-curves])").evaluate_all(shrunk):
        assert 9 * 160 / 72 * share >= 7.5


def test_on_a_phone_a_log_shows_its_validation_scores(visit):
    log = visit("tutorial/", **PHONE).locator("details", has_text="The log of").first
    log.locator("summary").click()
    assert log.locator("code").evaluate("code => code.scrollWidth <= code.clientWidth")
    expect(log.locator("code span").first).to_contain_text("val loss")


def test_on_a_laptop_the_tutorials_tables_need_no_scrolling(visit):
    tables = visit("tutorial/", viewport={"width": 1280, "height": 800}).locator(".scores .scrolls")
    expect(tables.last).to_contain_text("theirs")
    assert tables.evaluate_all("all => all.every((each) => each.scrollWidth <= each.clientWidth)")


def test_a_chart_reads_as_its_log_does(visit, real_course):
    page = visit("tutorial/")
    loss, accuracy = (page.locator(".chart").nth(number) for number in range(2))
    loss.wait_for()
    read_all = """(chart) => {
      const [svg, readings] = [chart.querySelector("svg"), []];
      for (let left = 200; left > 0; left--) {
        readings.unshift([...chart.querySelectorAll(".chart__key b")].map((b) => b.textContent));
        svg.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
      }
      return readings;
    }"""
    log = real_course.shown_runs(real_course.experiment("baseline"))[0].text("log.txt")
    logged = re.findall(r"train loss (\S+) acc +(\S+) +val loss (\S+) acc +(\S+)", log)
    assert loss.evaluate(read_all) == [list(line[::2]) for line in logged]
    assert accuracy.evaluate(read_all) == [list(line[1::2]) for line in logged]


def test_the_convolution_keeps_its_chosen_cell_and_takes_the_arrow_keys(visit):
    place = visit("foundations/convolution/", **PHONE).locator("[data-convolution]")
    outputs = place.locator(".cells button")
    outputs.first.focus()
    for key in ("ArrowUp", "ArrowDown", "ArrowRight", "ArrowRight"):
        place.page.keyboard.press(key)
    expect(outputs.nth(7)).to_be_focused()
    place.get_by_label("row 1, column 2").fill("-12345.67")
    expect(outputs.nth(7)).to_contain_class("chosen")
    expect(outputs.nth(7)).to_contain_text("-1234")
    assert outputs.evaluate_all("all => all.every((each) => each.scrollWidth <= each.clientWidth)")
    assert place.page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_case_of_the_clinic_opens_its_answer_only_for_the_right_fault(visit):
    page = visit("clinic/")
    puzzle, answer = (
        page.locator("[data-fault]").first,
        page.locator("[data-fault] + details").first,
    )
    assert page.locator("[data-fault]").count() >= 10
    for fault, reply in [
        ("No zero_grad", "Not that one"),
        ("A softmax before cross-entropy", "That is it"),
    ]:
        expect(answer.locator(".claim")).to_be_hidden()
        puzzle.get_by_label("Name the fault").select_option(fault)
        puzzle.get_by_role("button", name="Check").click()
        expect(puzzle).to_contain_text(reply)
    expect(answer.locator("pre")).to_contain_text("logits.softmax(dim=1)", use_inner_text=True)


def test_the_clinic_reads_without_scripts(visit):
    page = visit("clinic/", java_script_enabled=False)
    listed = page.locator("details", has_text="The faults to choose from").text_content().lower()
    for place in page.locator("[data-fault]").all():
        assert place.get_attribute("data-fault").lower() in " ".join(listed.split())
    test = page.locator("details.test", has_text="Look at each layer").first
    test.locator("summary").click()
    expect(test.locator("img")).to_be_visible()

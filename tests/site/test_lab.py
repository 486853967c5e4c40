"""The lab in real Chromium, against its sweep's record."""

import gzip
import shlex

import pytest
from playwright.sync_api import expect

from mlharbour.config.overrides import apply_overrides, parse_overrides
from mlharbour.site.program import program_of


@pytest.fixture
def record(real_course):
    return real_course.studies.sweep(real_course.sweep("lab"))


@pytest.fixture
def page(visit):
    page = visit("lab/", viewport={"width": 375, "height": 700})
    expect(page.locator(".lab .chart")).to_have_count(2)
    return page


def turn_to(page, cell):
    for knob, value in enumerate(cell.cell.values()):
        page.locator(f"[name=knob-{knob}][value='{value}']").check()


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_a_setting_shows_its_own_runs_code_and_command(page, record, real_course):
    assert len(record.cells) >= 128
    for cell in record.cells[5::47]:
        turn_to(page, cell)
        mean = page.locator(".lab .chart__key b").nth(1).inner_text()
        assert float(mean[:-1]) == pytest.approx(100 * cell.accuracy.mean, abs=0.011)
        command, _, program = page.locator(".lab__code pre > code").all_text_contents()
        recipe = cell.trials[0].config
        assert program.strip() == program_of(recipe).strip()
        words = shlex.split(command)
        settings = parse_overrides(word for word in words if "=" in word)
        assert apply_overrides(real_course.experiment(words[2]).recipe("full"), settings) == recipe


def test_settings_are_turned_and_pinned_by_keyboard(page):
    page.get_by_role("button", name="Pin this setting").press("Enter")
    page.get_by_role("group", name="Batch norm").get_by_role("radio", checked=True).press(
        "ArrowRight"
    )
    key = page.locator(".lab .chart__key").first
    expect(key).to_contain_text("Batch norm off")
    expect(key).to_contain_text("Batch norm on")
    expect(page.locator(".lab__code mark")).to_contain_text("BatchNorm2d")
    press(page, "Unpin all")
    expect(key).not_to_contain_text("Batch norm")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_challenge_picks_on_one_half_and_ranks_on_the_other(page, record):
    def half(cell, which):
        return 0 if cell.diverged else round(cell.accuracy.table[:, which::2].mean(), 5)

    press(page, "Challenge")
    tries = record.cells[2::19][:10]
    for number, cell in enumerate(tries):
        turn_to(page, cell)
        expect(page.locator(".lab .chart")).to_have_count(0)  # nothing shows before it is paid for
        page.get_by_role("button", name=f"({10 - number} left)").dblclick()
    choice = max(tries, key=lambda cell: half(cell, 0))
    rank = 1 + sum(half(cell, 1) > half(choice, 1) for cell in record.cells)
    expect(page.locator(".lab [role=status]")).to_contain_text(
        f"{half(choice, 0):.1%} on the half that chose it, and {half(choice, 1):.1%} on the other "
        f"half, where it ranks {rank} of {len(record.cells)}."
    )
    expect(page.locator(".lab li")).to_have_count(10)
    press(page, "Play again")
    expect(page.locator(".lab li")).to_have_count(0)


def test_a_setting_that_diverged_says_so_and_draws_nothing(page):
    def all_diverged(route):
        lab = route.fetch().json()
        for setting in lab["settings"]:
            setting.update(diverged=3, validation=[], training=[], loss=[])
        route.fulfill(json=lab)

    page.route("**/lab.json", all_diverged)
    page.reload()
    expect(page.locator(".lab [role=status]")).to_contain_text("NaN or infinite in 3 of 3 seeds")
    expect(page.locator(".lab .chart")).to_have_count(0)
    for name in ("Challenge", "Try this setting", "Stop"):
        press(page, name)
    expect(page.locator(".lab [role=status]")).to_contain_text("Every setting that you tried")


def test_the_lab_is_a_small_download(browser, address):
    page, responses = browser.new_page(), []
    page.on("response", lambda response: responses.append(response.url))
    page.goto(address + "lab/")
    page.locator(".lab .chart").first.wait_for()
    files = {url: page.request.get(url).body() for url in responses}
    assert (
        sum(len(each) for url, each in files.items() if "lab" in url.removeprefix(address))
        < 500_000
    )
    # With the theme, the fonts and the search index, as a host sends them.
    assert sum(len(gzip.compress(each)) for each in files.values()) < 500_000

"""The playground and the lessons' interactive parts, in real Chromium."""

import base64
import io
import subprocess

import numpy as np
import pytest
import torch
from PIL import Image
from playwright.sync_api import expect

from mlharbour.data.loading import load_splits
from mlharbour.site.playground import offered_runs
from mlharbour.training.tta import as_scored
from mlharbour.workflow.prediction import Classifier

expect.set_options(timeout=30_000)

SEVEN = [[(0, 0), (10, 0), (4, 16)]]
FOUR = [[(6, 0), (0, 10), (10, 10)], [(7, 2), (7, 16)]]

IN_THE_BROWSER = """async ([name, pixels]) => {
  const { catalogue } = await import("../js/playground/catalogue.js");
  const { probabilities } = await import("../js/playground/run.js");
  const model = catalogue.models.find((each) => each.name === name);
  return probabilities(model, Float32Array.from(pixels));
}"""
PIXELS = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 32, 32).data]"
DROP = """(place, [name, content]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt())], name));
  place.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


@pytest.fixture(autouse=True)
def npm(need, real_course):
    need((real_course.root / "node_modules" / "onnxruntime-web").exists(), "npm: run `make assets`")


def toy(page, name):
    found = page.locator(f'.toy[data-toy="{name}"]')
    found.scroll_into_view_if_needed()
    return found


def on_the_pad(pad, strokes, corner, scale):
    box = pad.bounding_box()
    return [
        [(box["x"] + corner + scale * x, box["y"] + corner + scale * y) for x, y in stroke]
        for stroke in strokes
    ]


@pytest.mark.parametrize("tool", [["biome", "ci"], ["tsc"]], ids=lambda tool: tool[0])
def test_the_scripts_are_linted_and_typed(real_course, tool):
    program = real_course.root / "node_modules" / ".bin" / tool[0]
    done = subprocess.run(
        [program, *tool[1:]], cwd=real_course.root, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_digit_is_read_large_or_tiny_and_can_be_undone(visit):
    page = visit("playground/")
    drawing = toy(page, "draw")
    status = drawing.locator("> .status")
    for strokes, corner, scale, digit in [(SEVEN, 50, 11, 7), (FOUR, 4, 2, 4)]:
        drawing.get_by_role("button", name="Clear").click()
        expect(status).to_have_text("Draw in the black square.")
        for first, *rest in on_the_pad(drawing.locator(".pad"), strokes, corner, scale):
            page.mouse.move(*first)
            page.mouse.down()
            for point in rest:
                page.mouse.move(*point, steps=4)
            page.mouse.up()
        expect(status).to_contain_text(f"reads a {digit}")
    expect(drawing.locator(".bars > div")).to_have_count(10)
    for _ in FOUR:
        expect(status).to_contain_text("reads a")
        drawing.get_by_role("button", name="Undo").click()
    expect(status).to_have_text("Draw in the black square.")


def test_a_finger_draws_and_the_page_stays_still(visit):
    page = visit("playground/", viewport={"width": 375, "height": 700}, has_touch=True)
    drawing, touch = toy(page, "draw"), page.context.new_cdp_session(page)
    scrolled = page.evaluate("scrollY")
    ((first, *rest),) = on_the_pad(drawing.locator(".pad"), SEVEN, 50, 11)
    for kind, points in [("Start", [first]), *(("Move", [each]) for each in rest), ("End", [])]:
        fingers = [{"x": x, "y": y} for x, y in points]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    expect(drawing.locator("> .status")).to_contain_text("reads a 7")
    assert page.evaluate("scrollY") == scrolled


def test_browsing_shows_the_real_images_mistakes_and_insides(visit, real_course, cifar10):
    browsing = toy(visit("playground/"), "browse")
    status, number = browsing.locator("> .status").first, browsing.get_by_label("Image", exact=True)
    browsing.get_by_label("Dataset").select_option("CIFAR-10")
    browsing.get_by_label("Model").select_option("baseline")
    number.fill("9999")
    number.blur()
    browsing.get_by_role("button", name="Next").click()
    expect(status).to_contain_text("The label is “horse”. baseline says")
    large, last = (
        browsing.locator(".toy__image > div > canvas"),
        load_splits("cifar10").test.images[-1],
    )
    assert np.array_equal(
        np.reshape(large.evaluate(PIXELS), (32, 32, 4))[..., :3], last.permute(1, 2, 0)
    )
    augmented = browsing.get_by_role("button", name="Augmented version 1")
    augmented.click()
    expect(augmented).to_have_attribute("aria-pressed", "true")
    assert large.evaluate(PIXELS) == augmented.locator("canvas").evaluate(PIXELS)

    browsing.get_by_label("Dataset").select_option("MNIST")
    browsing.get_by_label("Only the mistakes").check()
    test = real_course.shown_runs(real_course.experiment("mnist-cnn"))[0].scored("test")
    for index in np.flatnonzero(~test.correct)[:3]:
        expect(number).to_have_value(str(index + 1))
        label, answer = test.labels[index], test.predicted[index]
        expect(status).to_have_text(f"The label is “{label}”. mnist-cnn says “{answer}”: wrong")
        browsing.get_by_role("button", name="Next").click()

    expect(status).to_contain_text("mnist-cnn says")
    browsing.get_by_text("Look inside").click()
    expect(browsing.locator(".maps canvas")).to_have_count(16)
    browsing.get_by_label("Layer").select_option("20. MaxPool2d")
    expect(browsing.locator(".maps canvas")).to_have_count(32)
    red, _, blue, _ = np.reshape(
        browsing.get_by_label("A heat map").evaluate(PIXELS), (32, 32, 4)
    ).T
    hottest = np.unravel_index((red - blue).argmax(), red.shape)
    assert all(4 <= each < 24 for each in hottest)  # on the digit, and not on the empty border


def test_the_browser_agrees_with_pytorch_on_every_model(visit, real_course):
    page, runs = visit("playground/"), offered_runs(real_course)
    assert len(runs) >= 6
    for run in runs:
        facts, model = run.record.config.facts, as_scored(Classifier(run).model, run.record.config)
        images = load_splits("sample" if facts.shape[0] == 1 else "sample-rgb").test.images[:3]
        mean, std = (torch.tensor(each)[:, None, None] for each in (facts.mean, facts.std))
        expected = model((images / 255 - mean) / std).softmax(dim=1).tolist()
        for image, shares in zip(images, expected, strict=True):
            found = page.evaluate(IN_THE_BROWSER, [run.record.experiment, image.flatten().tolist()])
            assert found == pytest.approx(shares, abs=1e-3)


def test_a_photo_can_be_dropped_and_another_file_gets_a_message(visit, real_course):
    place = toy(visit("playground/"), "photo")
    cat = (real_course.docs / "assets/photos/cat.jpg").read_bytes()
    for content, status in [(b"no picture", "cannot open that file"), (cat, "have answered")]:
        place.evaluate(DROP, ["cat.jpg", base64.b64encode(content).decode()])
        expect(place.locator("> .status")).to_contain_text(status)


def test_a_chosen_photo_is_sent_nowhere(visit):
    page, requests = visit("playground/"), []
    page.on("request", lambda request: requests.append((request.method, "?" in request.url)))
    Image.new("RGBA", (50, 70)).save(content := io.BytesIO(), "png")
    file = {"name": "mine.png", "mimeType": "image/png", "buffer": content.getvalue()}
    place = toy(page, "photo")
    place.locator("[type=file]").set_input_files(file)
    expect(place.locator("> .status")).to_contain_text("have answered")
    assert set(place.get_by_label("as the models see it").evaluate(PIXELS)) == {255}
    assert set(requests) == {("GET", False)}


def test_curves_can_be_read_off_and_overlaid_and_load_no_runtime(visit, real_course):
    page = visit("tutorial/")
    chart = page.locator(".chart").nth(1)
    chart.locator("svg").hover(position={"x": 2, "y": 50})
    chart.locator("svg").press("ArrowRight")
    epoch = real_course.shown_runs(real_course.experiment("baseline"))[0].record.history[1]
    expect(chart).to_contain_text("epoch 2")
    expect(chart).to_contain_text(f"Validation {epoch.val_accuracy:.2%}")
    page.get_by_label("Overlay").first.select_option(index=6)
    expect(chart.locator("polyline")).to_have_count(4)
    expect(chart).to_contain_text("model-e")
    loaded = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert [url for url in loaded if "playground" in url] == []


def test_without_scripts_the_plots_remain(visit):
    page = visit("tutorial/", java_script_enabled=False)
    assert page.locator("img[data-curves]").count() == 14


@pytest.mark.parametrize(("size", "stride", "padding"), [(3, 1, 0), (2, 2, 1), (5, 3, 2)])
def test_the_convolution_is_pytorchs(visit, size, stride, padding):
    place = visit("foundations/convolution/").locator("[data-convolution]")
    expect(place.locator(".cells")).to_have_count(3)
    image_cells, _, output_cells = (place.locator(".cells").nth(n).locator("> *") for n in range(3))
    image = torch.tensor([float(text) for text in image_cells.all_inner_texts()]).view(1, 7, 7)
    for label, value in {"Size": size, "Stride": stride, "Padding": padding}.items():
        place.get_by_label(label).select_option(str(value))
    place.get_by_label("row 1, column 2").fill("2.5")
    weights = place.locator("input").evaluate_all("all => all.map((each) => +each.value)")
    kernel = torch.tensor(weights).view(1, 1, size, size)
    expected = torch.nn.functional.conv2d(image, kernel, None, stride, padding)
    assert [float(text) for text in output_cells.all_inner_texts()] == expected.flatten().tolist()
    expect(place.locator("div.chosen")).to_have_count(size * size)

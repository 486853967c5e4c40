"""How long does one prediction take in the playground? Needs `make site`, and Chromium."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from statistics import median

from playwright.sync_api import sync_playwright

from mlharbour.course import Course
from mlharbour.workflow.provenance import cpu_name

TIME_EACH_MODEL = """async () => {
  const { catalogue, titleOf } = await import("../js/playground/catalogue.js");
  const { probabilities } = await import("../js/playground/run.js");
  const times = {};
  for (const model of catalogue.models) {
    const length = model.shape.reduce((a, b) => a * b);
    const pixels = Float32Array.from({ length }, () => 255 * Math.random());
    await probabilities(model, pixels); // this one loads it
    times[titleOf(model)] = [];
    for (let round = 0; round < 30; round++) {
      const started = performance.now();
      await probabilities(model, pixels);
      times[titleOf(model)].push(performance.now() - started);
    }
  }
  return times;
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


def main() -> None:
    course = Course.find()
    handler = partial(QuietHandler, directory=course.root / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/playground/")
        page.wait_for_load_state("networkidle")
        times = page.evaluate(TIME_EACH_MODEL)
        lines = [f"{cpu_name()}, one thread, Chromium {browser.version}"]
    lines.append("Milliseconds for a prediction with its feature maps: the median of 30, and range")
    for name, each in times.items():
        lines.append(f"{name:<24}{median(each):5.1f}  ({min(each):.1f} to {max(each):.1f})")
    report = course.docs / "assets" / "benchmarks" / "playground-speed.txt"
    report.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print("\n".join(lines))


if __name__ == "__main__":
    main()

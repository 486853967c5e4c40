import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def browser(need):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    need(chromium, "chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def address(real_course, copy_course, build_site, tmp_path_factory):
    root = copy_course(tmp_path_factory.mktemp("course"))
    if (real_course.root / "node_modules").exists():
        (root / "node_modules").symlink_to(real_course.root / "node_modules")
    if (made := real_course.docs / "assets" / "generated").exists():  # to save making it again
        shutil.copytree(made, root / "docs" / "assets" / "generated")
    subprocess.run(
        [sys.executable, real_course.root / "scripts/make_assets.py"], cwd=root, check=True
    )
    assert build_site(root, "--strict").returncode == 0
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/site/"
        server.shutdown()


@pytest.fixture
def visit(browser, address):
    """Opens a page. An error in its console, or a request to anywhere else, fails the test."""
    pages, faults = [], []

    def open_page(path, **options):
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.route(
            lambda url: not url.startswith(address),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page.goto(address + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []

"""Downloads, against a server on loopback."""

import gzip
import hashlib
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mlharbour.data import fetching
from mlharbour.data.sources import PHOTO_SOURCES, SOURCES, Download, PhotoSource, Source

CONTENT = bytes(range(256)) * 100
ARCHIVE = gzip.compress(CONTENT)


def md5(content):
    return hashlib.md5(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        if server.fault == "silent":
            server.released.wait(10)
        elif server.fault in (403, 404, 503):
            self.send_error(server.fault)
        elif server.fault == "busy" and len(server.requests) == 1:
            self.send_error(503)
        else:
            start = int(self.headers.get("Range", "0").strip("bytes=-")) if server.resumes else 0
            server.starts.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body := server.body[start:])))
            self.end_headers()
            self.wfile.write(body[:20] if server.fault in ("cut", "stall") else body)
            if server.fault == "stall":
                server.released.wait(10)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, data_folder):
    source = Source(
        download_folder="MNIST/raw",
        downloads=(Download("unused/digits.gz", md5(ARCHIVE)),),
        files={"MNIST/raw/digits": md5(CONTENT)},
    )
    monkeypatch.setitem(SOURCES, "mnist", source)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.fault, server.requests = ARCHIVE, None, []
        server.resumes, server.starts = False, []
        monkeypatch.setattr(fetching, "PAUSES", (0, 0))
        server.released = threading.Event()
        monkeypatch.setenv("MLHARBOUR_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()


def test_a_dataset_is_fetched_from_the_mirror_once(cli, server, data_folder):
    cli("data", "mnist")
    assert "MNIST is ready" in cli("data", "mnist").output
    assert (data_folder / "MNIST/raw/digits").read_bytes() == CONTENT
    assert server.requests == ["/mnist/digits.gz"]


def test_a_tar_archive_is_unpacked_into_its_folder(cli, server, data_folder, monkeypatch):
    buffer, entry = io.BytesIO(), tarfile.TarInfo("batches/one")
    entry.size = len(CONTENT)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(CONTENT))
    server.body = buffer.getvalue()
    downloads = (Download("unused/all.tar.gz", md5(server.body)),)
    source = Source(download_folder=".", downloads=downloads, files={"batches/one": md5(CONTENT)})
    monkeypatch.setitem(SOURCES, "cifar10", source)
    cli("data", "cifar10")
    assert (data_folder / "batches" / "one").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (403, "Forbidden"),
        (404, "Not Found"),
        (503, "Unavailable"),
        ("cut", "line was cut"),
        ("stall", "nothing arrived"),
        ("silent", "nothing arrived"),
        ("login page", "wrong hash"),
        ("closed", "refused"),
    ],
)
def test_a_failed_download_leaves_nothing_in_use_and_says_what_to_do(
    cli, server, data_folder, contents, monkeypatch, fault, cause
):
    server.fault = fault
    if fault in ("stall", "silent"):
        monkeypatch.setattr(fetching, "TIMEOUT_SECONDS", 0.2)
    if fault == "login page":
        server.body = b"<html>Please sign in</html>"
    if fault == "closed":
        server.shutdown()
        server.server_close()
    message = cli("data", "mnist", fails=True).error
    assert cause in message
    assert f"put a copy at {data_folder / 'MNIST/raw/digits.gz'}" in message
    assert {path.name for path in contents(data_folder)} <= {".digits.gz.partial"}


def test_a_copy_put_there_by_hand_is_used_and_repairs_a_damaged_file(cli, server, data_folder):
    raw = data_folder / "MNIST" / "raw"
    raw.mkdir(parents=True)
    (raw / "digits.gz").write_bytes(ARCHIVE)
    (raw / "digits").write_bytes(CONTENT[:10])
    cli("data", "mnist")
    assert (raw / "digits").read_bytes() == CONTENT
    assert server.requests == []


def test_a_truncated_archive_is_named_when_it_cannot_be_replaced(cli, server, data_folder):
    archive, server.fault = data_folder / "MNIST" / "raw" / "digits.gz", 404
    archive.parent.mkdir(parents=True)
    archive.write_bytes(ARCHIVE[:20])
    assert f"{archive} is damaged or cut short" in cli("data", "mnist", fails=True).error
    assert archive.read_bytes() == ARCHIVE[:20]


@pytest.mark.parametrize("fault", ["cut", "busy"])
def test_a_bad_line_is_tried_again_from_where_it_stopped(cli, server, data_folder, fault):
    server.fault, server.resumes = fault, True
    cli("data", "mnist")
    assert (data_folder / "MNIST/raw/digits").read_bytes() == CONTENT
    assert server.starts == ([0] if fault == "busy" else list(range(0, len(ARCHIVE), 20)))


@pytest.mark.parametrize(
    ("left", "starts"), [(ARCHIVE[:50], [50]), (b"wrong", [5, 0])], ids=["a part", "wrong bytes"]
)
def test_the_next_command_carries_on(cli, server, data_folder, left, starts):
    (raw := data_folder / "MNIST" / "raw").mkdir(parents=True)
    (raw / ".digits.gz.partial").write_bytes(left)
    server.resumes = True
    cli("data", "mnist")
    assert ((raw / "digits").read_bytes(), server.starts) == (CONTENT, starts)


def test_a_mirror_comes_first_and_the_users_own_is_the_only_one(cli, server, monkeypatch):
    here = f"http://127.0.0.1:{server.server_port}"
    download = Download(f"{here}/home/digits.gz", md5(ARCHIVE), (f"{here}/fast/digits.gz",))
    monkeypatch.setitem(SOURCES, "mnist", replace(SOURCES["mnist"], downloads=(download,)))
    server.fault = 404
    cli("data", "mnist", fails=True)
    monkeypatch.delenv("MLHARBOUR_MIRROR")
    cli("data", "mnist", fails=True)
    assert server.requests == ["/mnist/digits.gz", "/fast/digits.gz", "/home/digits.gz"]


def test_a_zip_of_photos_is_checked_by_its_photos(cli, server, data_folder, monkeypatch):
    def zipped(photo):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name in ("set/.DS_Store", "set/a/._1.jpg", "__MACOSX/set/a/._1.jpg", "../out.jpg"):
                archive.writestr(name, "clutter")
            archive.writestr("set/b/1.jpg", photo)
            archive.writestr("set/a/1.jpg", "one")
        return buffer.getvalue()

    sha256 = hashlib.sha256(b"onetwo").hexdigest()
    source = PhotoSource(download=Download("unused/set.zip", ""), folder="t/set", sha256=sha256)
    monkeypatch.setitem(PHOTO_SOURCES, "trashnet", source)
    server.body = zipped("another")
    assert "wrong hash" in cli("data", "trashnet", fails=True).error
    server.body = zipped("two")
    cli("data", "trashnet")
    photos = sorted(data_folder.rglob("*.jpg"))
    assert [path.read_text() for path in photos] == ["one", "two"]

    photos[0].write_text("edited")
    assert (
        "mlharbour data trashnet"
        in cli("run", "linear-probe", "--out", data_folder, fails=True).error
    )
    cli("data", "trashnet")
    assert photos[0].read_text() == "one"
    assert "edited" in [path.read_text() for path in data_folder.rglob("*.jpg")]


@pytest.mark.parametrize(("fault", "starts"), [("busy", [0]), ("cut", [0, 20, 40])])
def test_a_notebook_gets_cifar10_over_a_bad_line(
    server, real_course, tmp_path, monkeypatch, fault, starts
):
    server.fault, server.resumes, server.body = fault, True, CONTENT[:50]
    monkeypatch.setattr("torchvision.datasets.CIFAR10.tgz_md5", md5(server.body))
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    script = (real_course.root / "examples" / "download_cifar10.py").read_text()
    for _ in range(2):
        exec(script.partition("# %% download")[2], {"DATA": tmp_path})
    assert (tmp_path / "cifar-10-python.tar.gz").read_bytes() == server.body
    assert server.starts == starts
    assert set(server.requests) == {"/cifar10/cifar-10-python.tar.gz"}

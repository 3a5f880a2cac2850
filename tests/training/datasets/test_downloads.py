import gzip
import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from inkdigit_training.datasets import open_dataset
from inkdigit_training.datasets.published import BHDD, FILES, MNIST, PUBLISHED
from inkdigit_training.errors import DataError
from tests.training.labelled import idx_pair, pairs

CONTENT = idx_pair("train", [3, 1]) | idx_pair("t10k", [7])


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files.get(self.path.rpartition("/")[2])
        if content is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server with the real datasets' checksums, which is all that a test can reach."""
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.asked, server.cut = dict(CONTENT), [], None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("INKDIGIT_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("INKDIGIT_CACHE", str(tmp_path / "cache"))
        yield server
        server.shutdown()


@pytest.fixture
def small(mirror, monkeypatch):
    """The mirror, with the checksums of its own small files."""
    md5 = tuple(hashlib.md5(gzip.decompress(CONTENT[file])).hexdigest() for file in FILES)
    sha256 = tuple(hashlib.sha256(CONTENT[file]).hexdigest() for file in FILES)
    monkeypatch.setitem(PUBLISHED, "mnist", replace(MNIST, digests=md5))
    monkeypatch.setitem(PUBLISHED, "bhdd", replace(BHDD, digests=sha256))
    return mirror


def test_bhdd_has_burmese_labels_and_its_credit(small):
    dataset = open_dataset("bhdd")
    assert pairs(dataset.samples) == [("train/0", "၃"), ("train/1", "၁")]
    assert pairs(dataset.test) == [("t10k/0", "၇")]
    assert dataset.sources[0].licence == "CC BY-SA 4.0"
    assert small.asked == [f"/bhdd/{file}" for file in FILES]


def test_mnist_may_be_compressed_differently(small):
    small.files = {name: gzip.compress(gzip.decompress(gz), 1) for name, gz in CONTENT.items()}
    assert open_dataset("MNIST").labels == ("1", "3", "7")


def test_only_a_damaged_file_is_downloaded_again(small, tmp_path):
    open_dataset("mnist")
    (tmp_path / "cache" / "mnist" / FILES[1]).write_bytes(b"damaged")
    small.asked.clear()
    assert open_dataset("mnist").labels == ("1", "3", "7")
    assert small.asked == [f"/mnist/{FILES[1]}"]


@pytest.mark.parametrize("name", ["mnist", "bhdd"])
def test_other_content_is_refused_and_not_cached(mirror, tmp_path, name):
    with pytest.raises(DataError, match="wrong checksum"):
        open_dataset(name)
    assert not list(tmp_path.rglob("*.gz*"))


def test_download_that_was_cut_short_succeeds_the_next_time(small):
    small.cut = 40
    with pytest.raises(DataError, match="Try again"):
        open_dataset("bhdd")
    small.cut = None
    assert len(open_dataset("bhdd").samples) == 2


def test_missing_file_names_the_address_and_the_cache(small):
    del small.files[FILES[2]]
    with pytest.raises(DataError, match=rf"{FILES[2]}: Not Found.*yourself into .*cache"):
        open_dataset("mnist")


def test_real_mnist_passes_its_checksums(mirror, shared_data):
    folder = shared_data / "trainable" / "mnist"
    mirror.files = {file: (folder / file).read_bytes() for file in FILES}
    assert [sample.label for sample in open_dataset("mnist").test[:4]] == ["7", "2", "1", "0"]

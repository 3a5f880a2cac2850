import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from inkdigit_engine.catalog import Catalog
from inkdigit_engine.model_names import BUILT_IN
from inkdigit_proto.v1 import inkdigit_pb2 as pb
from tests.server.calls import DIGITS, fails_with, labels, request
from tests.serving import relabelled_model, running_server, wait_until


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    for name in ("swapped", "pinned", "paired"):
        relabelled_model(folder / f"{name}.onnx", "abcdefghij")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with running_server("--models", folder) as server:
        yield server


def seven(stub, model, version=""):
    return stub.Classify(request(DIGITS[7], model=model, model_version=version)).results[0]


def test_no_call_fails_during_a_swap_and_each_names_the_version_that_answered(stub, folder):
    def until_swapped():
        seen = set()

        def swapped():
            result = seven(stub, "swapped")
            seen.add((result.label, result.model_version))
            return result.label == "H"

        wait_until(swapped)
        return seen

    old = seven(stub, "swapped").model_version
    with ThreadPoolExecutor() as threads:
        callers = [threads.submit(until_swapped) for _ in range(3)]
        relabelled_model(folder / "swapped.onnx", "ABCDEFGHIJ")
    new = Catalog(folder).get("swapped").info.version
    assert set().union(*(caller.result() for caller in callers)) == {("h", old), ("H", new)}


def test_a_job_that_insists_on_its_version_keeps_it_through_a_swap(stub, folder):
    old = seven(stub, "pinned").model_version
    assert seven(stub, "pinned", old).label == "h"
    relabelled_model(folder / "pinned.onnx", "ABCDEFGHIJ")
    wait_until(lambda: seven(stub, "pinned").label == "H")
    assert seven(stub, "pinned", old).label == "h"


def test_insisting_on_another_version_fails_and_names_the_one_served(stub):
    with fails_with("FAILED_PRECONDITION", match=seven(stub, "latin").model_version):
        seven(stub, "latin", "0" * 12)


def test_a_model_comes_and_goes_with_its_file(stub, folder):
    def is_listed():
        return "new" in [model.name for model in stub.ListModels(pb.ListModelsRequest()).models]

    relabelled_model(folder / "new.onnx", "klmnopqrst")
    wait_until(is_listed)
    assert labels(stub.Classify(request(DIGITS[0], model="new"))) == ["k"]
    (folder / "new.onnx").unlink()
    wait_until(lambda: not is_listed())
    with fails_with("NOT_FOUND"):
        seven(stub, "new")


def test_a_line_model_joins_its_partner_under_the_version_that_a_local_reader_has(stub, folder):
    def read(version=""):
        asked = pb.ReadRequest(
            images=[pb.Image(content=DIGITS[7])], model="paired", model_version=version
        )
        return stub.Read(asked).results[0].model_version

    alone = read()
    shutil.copy(BUILT_IN / "latin-lines.onnx", folder / "paired-lines.onnx")
    wait_until(lambda: read() != alone)
    expected = Catalog(folder).reader("paired").info.version
    assert read(expected) == expected

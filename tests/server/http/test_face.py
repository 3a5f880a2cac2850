import base64
import gzip
import json
import shutil
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openapi_spec_validator
import pytest

from tests.drawing import draw_digit, encode
from tests.mark_sheets import mark_sheet
from tests.server.calls import DIGITS
from tests.server.http.talking import ask, form, head, metric, port_of, wire
from tests.serving import wait_until

SEVEN = DIGITS[7]


@pytest.fixture
def seven(tmp_path):
    (tmp_path / "seven.png").write_bytes(SEVEN)
    return tmp_path / "seven.png"


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize(
    "how",
    [["--data-binary", "@seven.png"], ["-F", "image=@seven.png"], ["-XPOST", "-T", "seven.png"]],
)
def test_one_curl_line_classifies(server, seven, how):
    command = ["curl", "--noproxy", "*", "-sSf", *how, f"{server.url}/v1/classify"]
    (result,) = json.loads(subprocess.check_output(command, cwd=seven.parent))["results"]
    assert (result["label"], result["value"], result["status"]) == ("7", 7, "sure")


def test_result_has_the_fields_of_json_lines(server, seven):
    command = [sys.executable, "-m", "inkdigit", "classify", seven.name, "-f", "jsonl"]
    line = json.loads(subprocess.check_output(command, cwd=seven.parent))
    (result,) = ask(server, "/v1/classify", *form(("image", (seven.name, SEVEN)))).json["results"]
    assert result == line | {"runners_up": []}


def test_bad_image_costs_the_others_nothing(server):
    files = [("၃.png", DIGITS[3]), ("cut.png", SEVEN[:60]), ("empty", b""), ("7.png", SEVEN)]
    results = ask(server, "/v1/classify", *form(*(("f", file) for file in files))).json["results"]
    assert [(result["path"], result["label"], result["cause"]) for result in results] == [
        ("၃.png", "3", None),
        ("cut.png", None, "unreadable"),
        ("empty", None, "unreadable"),
        ("7.png", "7", None),
    ]


def test_settings_come_from_the_query_or_the_form(server):
    body = form(("model", "letters"), ("image", ("7.png", SEVEN)))
    (result,) = ask(server, "/v1/classify?runners_up=2", *body).json["results"]
    assert (result["label"], result["value"], len(result["runners_up"])) == ("h", None, 2)


@pytest.mark.parametrize(("query", "fields"), [("?letters", []), ("", [("modle", "letters")])])
def test_misspelt_setting_never_gets_the_default_models_answer(server, query, fields):
    reply = ask(server, f"/v1/classify{query}", *form(*fields, ("image", ("7.png", SEVEN))))
    assert reply.status == 400
    assert "There is no setting" in reply.json["error"]


def test_image_in_a_field_without_a_file_name_is_read(server):
    assert ask(server, "/v1/classify", *form(("photo", SEVEN))).labels == ["7"]


def test_read_takes_regions(server):
    reply = ask(server, "/v1/read?region=all=0,0,1,1&digits=1&rotate=0", SEVEN)
    (field,) = reply.json["results"][0]["pages"][0]["fields"]
    assert (field["name"], field["text"]) == ("all", "7")


def test_read_takes_a_table(server):
    reply = ask(server, "/v1/read?table=,,maths,", encode(mark_sheet()))
    fields = reply.json["results"][0]["pages"][0]["fields"]
    assert [field["text"] for field in fields] == ["57", "", "8", "45"]


def test_explain_gives_pictures(server):
    (explained,) = ask(server, "/v1/explain", SEVEN).json["results"]
    assert explained["result"]["label"] == "7"
    assert base64.b64decode(explained["steps"][0]["png"]).startswith(b"\x89PNG")


def test_explanation_as_a_page_keeps_the_file_name_as_text(server):
    body, headers = form(("image", ("<script>.png", SEVEN)))
    reply = ask(server, "/v1/explain", body, headers | {"Accept": "text/html"})
    assert reply.headers["Content-Type"].startswith("text/html")
    assert b"&lt;script&gt;.png" in reply.body


@pytest.mark.parametrize(("name", "squeeze"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_compressed_body_is_read(server, name, squeeze):
    assert ask(server, "/v1/classify", squeeze(SEVEN), {"Content-Encoding": name}).labels == ["7"]


def test_small_body_that_inflates_past_the_limit_is_refused(server):
    limit = ask(server, "/v1/models").json["limits"]["max_request_bytes"]
    bomb = zlib.compress(bytes(limit + 1), 1)
    assert ask(server, "/v1/classify", bomb, {"Content-Encoding": "deflate"}).status == 413


def test_large_form_is_read(server):
    photo = encode(draw_digit(4, 1200), "BMP")
    assert ask(server, "/v1/classify", *form(("image", ("4.bmp", photo)))).labels == ["4"]


CUT_FORM = form(("image", ("7.png", SEVEN)))


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "words"),
    [
        ("/v1/classify?model=nope", SEVEN, {}, 404, "letters"),
        ("/v1/classify?version=0123", SEVEN, {}, 409, "version"),
        ("/v1/classify?modle=letters", SEVEN, {}, 400, "no setting 'modle'"),
        ("/v1/classify?model=latin&model=letters", SEVEN, {}, 400, "more than once"),
        ("/v1/classify?runners_up=-1", SEVEN, {}, 400, "whole number"),
        ("/v1/read?rotate=45", SEVEN, {}, 400, "90, 180"),
        ("/v1/read?region=a=1", SEVEN, {}, 400, "NAME=LEFT"),
        ("/v1/classify", b"", {}, 400, "no image"),
        ("/v1/classify", CUT_FORM[0][:-50], CUT_FORM[1], 400, "cut short"),
        ("/v1/classify", SEVEN, {"Content-Type": "multipart/form-data"}, 400, "boundary"),
        ("/v1/classify", gzip.compress(SEVEN)[:-9], {"Content-Encoding": "gzip"}, 400, "whole"),
        ("/v1/classify", SEVEN, {"Content-Encoding": "br"}, 415, "gzip"),
        ("/v1/explain", *form(*[("f", ("7.png", SEVEN))] * 5), 413, "limit of 4"),
        ("/v1/classify", None, {}, 405, "takes POST"),
        ("/v1/nothing", SEVEN, {}, 404, "openapi.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_request_is_told_why(server, path, body, headers, status, words):
    reply = ask(server, path, body, headers)
    assert reply.status == status
    assert words in reply.json["error"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "rebound.example:8000", "Origin": "http://rebound.example:8000"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
    ],
)
def test_only_our_own_pages_may_call_through_a_browser(server, headers, status):
    assert ask(server, "/v1/classify", SEVEN, headers).status == status


def test_broken_form_is_not_quoted_in_the_log(server):
    assert ask(server, "/v1/classify", b"--" + SEVEN, CUT_FORM[1]).status == 400
    assert "boundary character" not in server.log


def test_request_id_is_echoed_or_made(server):
    def answered(given):
        return ask(server, "/v1/classify", SEVEN, {"X-Request-Id": given}).headers["X-Request-Id"]

    assert answered("order-17") == "order-17"
    assert len(bytes.fromhex(answered("not <safe>"))) == 8


def test_callers_at_once_each_get_their_own_answer(server):
    with ThreadPoolExecutor(16) as threads:
        replies = threads.map(lambda image: ask(server, "/v1/classify", image), DIGITS * 10)
    assert [reply.labels[0] for reply in replies] == list("0123456789") * 10


def test_overload_is_retryable_and_health_still_answers(server, traps):
    with traps.gate() as gate, wire(port_of(server)) as held:
        held.send(head(2**20) + gate.image.ljust(2**20))
        gate.wait_until_held()
        refused = ask(server, "/v1/classify", SEVEN)
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert ask(server, "/v2/health/ready").json == {"ready": True}
        gate.release()
        assert held.reply().status == 200
    assert ask(server, "/v1/classify", SEVEN).labels == ["7"]


def test_hanging_up_drops_the_work(server, traps):
    with traps.gate() as gate, wire(port_of(server)) as held:
        held.send(head(len(gate.image)) + gate.image)
        gate.wait_until_held()
        before = len(traps.batches())
        with wire(port_of(server)) as leaver:
            leaver.send(head(len(SEVEN)) + SEVEN)
            wait_until(lambda: metric(server, "inkdigit_queue_requests") == 2)
        wait_until(lambda: metric(server, "inkdigit_queue_requests") == 1)
    assert ask(server, "/v1/classify", SEVEN).labels == ["7"]
    assert [batch["images"] for batch in traps.batches()[before:]] == [1]


def test_stalled_upload_holds_up_nobody_and_frees_its_room(server):
    with wire(port_of(server)) as stalled:
        stalled.send(head(2**24) + bytes(2**21))
        wait_until(lambda: metric(server, "inkdigit_upload_bytes") == 2**21)
        assert ask(server, "/v1/classify", SEVEN).labels == ["7"]
    wait_until(lambda: metric(server, "inkdigit_upload_bytes") == 0)


def test_openapi_document_is_valid_and_describes_the_real_responses(server):
    document = ask(server, "/openapi.json").json
    openapi_spec_validator.validate(document)
    version = ask(server, "/v2/models/latin").json["versions"][0]
    images = form(("f", ("7.png", SEVEN)), ("f", ("bad", b"bad")))
    data = [base64.b64encode(SEVEN).decode(), "bad"]
    tensor = {"name": "image", "datatype": "BYTES", "shape": [2], "data": data}
    bodies = {"multipart/form-data": images, "application/json": [json.dumps({"inputs": [tensor]})]}
    for path, methods in document["paths"].items():
        ((method, operation),) = methods.items()
        kinds = operation.get("requestBody", {}).get("content", {})
        body = next((bodies[kind] for kind in kinds if kind in bodies), ())
        for name, code in [("latin", "200"), ("nope", "4XX")][: 1 + ("{name}" in path)]:
            url = path.format(name=name, version=version)
            reply = ask(server, url, *body, method=method.upper())
            assert str(reply.status)[0] == code[0], url
            kind = reply.headers.get_content_type()
            schema = operation["responses"][code]["content"][kind]["schema"]
            content = reply.json if kind == "application/json" else reply.body.decode()
            jsonschema.validate(content, schema | {"components": document["components"]})

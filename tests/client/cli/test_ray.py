"""Ray is slow to start, so each run here checks several things."""

import os
import subprocess
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer

from inkdigit.cli.classify import classify as command
from inkdigit.cluster.node import Assignment, answer_block
from inkdigit.stores import open_store
from tests.client.cli.running import (
    COMMAND,
    classify,
    column,
    inkdigit,
    linux_only,
    png_of,
    write_digits,
    write_file,
)
from tests.clusters import running_cluster
from tests.serving import PATIENCE, is_running, relabelled_model, wait_until
from tests.traps import CRASH, Traps

# Stops, and notes, any Python process that turns to another machine.
_FENCE = """
def fence(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in (None, "127.0.0.1", "::1", "localhost", os.uname().nodename):
        with pathlib.Path(__file__).with_name("outside").open("a") as log:
            print(host, file=log)
        raise OSError("Tests stay on this machine.")

sys.addaudithook(fence)
"""
_AWS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    traps = Traps(tmp_path_factory.mktemp("traps"))
    with (traps.folder / "sitecustomize.py").open("a") as file:
        file.write(_FENCE)
    yield traps
    outside = traps.folder / "outside"
    assert not outside.exists(), outside.read_text()


@pytest.fixture(scope="module")
def env(traps):
    ours = {name: value for name, value in os.environ.items() if name[:4] not in ("AWS_", "RAY_")}
    return ours | traps.env | _AWS


@pytest.fixture(scope="module")
def cluster(env):
    with running_cluster(env) as cluster:
        yield cluster


@pytest.fixture
def s3(monkeypatch):
    """Make a bucket on a mock server, and return a function from a key to its URL."""
    from pyarrow import fs

    for name, value in _AWS.items():
        monkeypatch.setenv(name, value)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "{}:{}".format(*server.get_host_and_port())
    options = f"endpoint_override={endpoint}&scheme=http&region=us-east-1"
    files, _ = fs.FileSystem.from_uri(
        f"s3://dummy:dummy-secret@b?{options}&allow_bucket_creation=1"
    )
    files.create_dir("bucket")
    yield lambda key: f"s3://dummy:dummy-secret@bucket/{key}?{options}"
    server.stop()


def start(env, *arguments):
    return subprocess.Popen(
        [*COMMAND, *arguments],
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )


def finish(run, status=0):
    try:
        printed, said = run.communicate(timeout=2 * PATIENCE)
    finally:
        run.kill()
    assert (run.returncode, "Traceback" in said) == (status, False), said
    assert printed == ""
    return said


@pytest.mark.parametrize(
    ("words", "address", "paths"),
    [
        ("--ray a", "local", "a"),
        ("--ray a b", "local", "a b"),
        ("a --ray", "local", "a"),
        ("--ray -o out a", "local", "a"),
        ("--ray s3://bucket/a", "local", "s3://bucket/a"),
        ("--ray head:6379 a", "head:6379", "a"),
        ("a --ray auto", "auto", "a"),
        ("--ray local", "local", "local"),
        ("a -- --ray", None, "a --ray"),
    ],
)
def test_ray_takes_the_next_word_only_if_it_is_an_address(words, address, paths, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    Path("local").mkdir()
    given = command.make_context("classify", words.split()).params
    assert (given["ray"], given["paths"]) == (address, tuple(paths.split()))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("photos --ray ray://127.0.0.1:10001", "ray job submit"),
        ("photos --ray --server localhost", "not both"),
        ("s3://bucket/a", "Only --ray"),
        ("s3://bucket/a --ray --report r.html", "needs the images here"),
    ],
)
def test_wrong_call_names_the_way_out(photos, words, message):
    assert message in inkdigit("classify", *words.split(), status=2).stderr


def test_missing_cluster_is_named_and_costs_no_earlier_results(photos, own_port):
    inkdigit("classify", "photos", "-o", "out.parquet")
    arguments = "photos", "-o", "out.parquet", "--overwrite", "--ray", own_port[1]
    assert f"no Ray cluster at {own_port[1]}" in inkdigit("classify", *arguments, status=3).stderr
    assert pq.read_table("out.parquet").num_rows == 5


@pytest.mark.parametrize(
    ("more", "message"),
    [({"folders": ("gone",)}, "no folder gone"), ({"release": "0.0"}, "Install the same")],
)
def test_node_that_would_answer_wrongly_says_why(more, message):
    assignment = Assignment(None, None, (), **{"folders": ()} | more)
    assert message in answer_block(None, assignment)["fault"][0].as_py()


@linux_only
def test_own_cluster_stays_on_loopback_and_ends_with_the_run(photos, env, traps):
    with traps.gate() as gate:
        write_file("photos/held.png", gate.image)
        run = start(env, "classify", "--ray", "photos", "-o", "out", "--workers", "1")
        gate.wait_until_held()
        family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        listening = [
            (each.laddr.ip, process.name())
            for process in family
            for each in process.net_connections()
            if each.status == psutil.CONN_LISTEN
        ]
    finish(run, status=1)
    assert {ip.removeprefix("::ffff:") for ip, _ in listening} == {"127.0.0.1"}, listening
    assert pq.read_table("out")["label"].to_pylist() == [*"01234", None]
    wait_until(lambda: not any(is_running(process.pid) for process in family))


@linux_only
def test_cluster_gives_the_rows_of_a_local_run_with_a_model_file_and_bad_files(cluster, photos):
    write_digits({"photos/deep/၇ a.PNG": 7, "photos/.hidden/1.png": 1, "photos/no-suffix": 8})
    write_file("photos/bad.png", b"half copied")
    write_file("photos/labels.csv", b"file,label\n")
    model = relabelled_model(Path("letters.onnx"), "abcdefghij")
    expected = classify("photos", "missing.png", "-m", model, status=1)
    last = [write_file("z/crash.png", CRASH), *write_digits({os.fsdecode(b"z/\xe9.png"): 9})]
    arguments = "photos", "missing.png", *last, "-m", model, "-o", "out", "--ray", cluster.address
    said = finish(start(cluster.env, "classify", *arguments), status=1)
    *rows, crashed, oddly_named = pq.read_table("out").to_pylist()
    assert rows == [pytest.approx(row, abs=1e-5) for row in expected]
    assert column(rows, "label") == [*"abcde", None, "h", "i", None]
    assert "crashed" in crashed["error"]
    assert (oddly_named["path"], oddly_named["label"]) == (r"z/\x{e9}.png", "j")
    assert said.startswith("11 images by letters")
    assert "Skipped 2 " in said


@linux_only
def test_read_goes_from_an_object_store_into_one_and_resumes(cluster, s3):
    def put(key, content):
        with store.files.open_output_stream(f"bucket/{key}") as file:
            file.write(content)

    store = open_store(s3("out"))
    for key in (
        "in/10.png",
        "in/2 b.png",
        "in/deep/bare",
        "in/.git/a.png",
        "in/._a.png",
        "in2/a.png",
    ):
        put(key, png_of(7))
    put("in/bad.png", b"half copied")
    put("in/notes.txt", b"notes")
    arguments = "read", s3("in/"), "-o", s3("out"), "--ray", cluster.address
    said = finish(start(cluster.env, *arguments), status=1)
    assert "Skipped 3 " in said
    assert "not empty" in (said := said + inkdigit(*arguments, status=2).stderr)
    put("in/bad.png", png_of(4))
    assert "Kept 3 rows" in (said := said + finish(start(cluster.env, *arguments, "--resume")))
    rows = pq.read_table(store.key, filesystem=store.files).to_pylist()
    assert [(row["path"].removeprefix("s3://bucket/in/"), row["text"]) for row in rows] == [
        ("2 b.png", "7"),
        ("10.png", "7"),
        ("deep/bare", "7"),
        ("bad.png", "4"),
    ]
    assert "dummy-secret" not in said


@linux_only
def test_every_file_is_there_once_after_a_node_is_killed(cluster, traps):
    """Last, since it leaves the cluster one node short."""
    gates = traps.gate(), traps.gate()
    paths = write_digits({f"in/{number}.png": number % 10 for number in range(15)})
    for gate, path in zip(gates, paths, strict=False):
        write_file(path, gate.image)
    run = start(cluster.env, "classify", "in", "-o", "out", "--ray", cluster.address)
    with gates[0], gates[1]:
        held = {gate.wait_until_held() for gate in gates}
        assert held & {process.pid for process in cluster.second_node_processes()}
        cluster.kill_second_node()
    finish(run, status=1)
    rows = pq.read_table("out").to_pylist()
    assert column(rows, "path") == paths
    assert column(rows, "value") == [None, None, *(number % 10 for number in range(2, 15))]

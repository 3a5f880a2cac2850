import itertools
import subprocess
import sys

import psutil
import pytest

from inkdigit import Client, ModelFileError, UsageError
from tests.server.calls import DIGITS
from tests.serving import PATIENCE, is_running, linux_only, wait_until
from tests.traps import CRASH, Traps

UNGUARDED_SCRIPT = """
import sys
from inkdigit import Client

print("started", flush=True)
client = Client(workers=1, isolate=True)
print(client.classify_one(sys.argv[1]).label)
"""


@pytest.fixture
def traps(tmp_path, monkeypatch):
    traps = Traps(tmp_path)
    traps.install(monkeypatch)
    return traps


def test_a_small_job_starts_no_process(monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *arguments, **_: started.append(arguments))
    with Client() as client:
        assert client.classify_one(DIGITS[4]).value == 4
        assert [result.value for result in client.classify(DIGITS[:1])] == [0]
    assert started == []


def test_warming_up_starts_each_worker_once_with_no_work():
    before = set(psutil.Process().children())
    with Client(workers=2) as client:
        client.warm_up()
        client.warm_up()
        wait_until(lambda: len(set(psutil.Process().children()) - before) == 2)
        assert client.classify_one(DIGITS[4]).value == 4
    assert not set(psutil.Process().children()) - before


def test_a_large_job_moves_to_all_the_workers_and_survives_a_crash_there(traps, caplog):
    def images():
        while len({batch["pid"] for batch in traps.batches()}) < 2:
            assert not caplog.text
            yield from DIGITS
        yield from [DIGITS[0], CRASH, DIGITS[2]]

    with Client(workers=2) as client:
        *values, before, crashed, after = (r.value for r in client.classify(images()))
    assert values == list(itertools.islice(itertools.cycle(range(10)), len(values)))
    assert (before, crashed, after) == (0, None, 2)


@linux_only
def test_closing_ends_a_worker_in_the_middle_of_a_batch(traps):
    gate = traps.gate()
    with Client(workers=1, isolate=True) as client:
        results = client.classify([DIGITS[1], gate.image + bytes(300_000)])
        assert next(results).value == 1
        worker = gate.wait_until_held()
    assert not is_running(worker)
    with pytest.raises(UsageError, match="closed"):
        next(results)


def test_a_relative_path_follows_the_working_directory_not_the_workers(tmp_path, monkeypatch):
    (tmp_path / "five.png").write_bytes(DIGITS[5])
    with Client(workers=1, isolate=True) as client:
        monkeypatch.chdir(tmp_path)
        assert client.classify_one("five.png").value == 5


def test_a_script_with_no_main_guard_and_no_close_runs_once_and_ends_quietly(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    (tmp_path / "five.png").write_bytes(DIGITS[5])
    command = [sys.executable, "script.py", "five.png"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE)
    assert (run.stdout.split(), run.stderr) == (["started", "5"], "")


@linux_only
def test_a_worker_does_not_outlive_a_killed_script(tmp_path, traps):
    gate = traps.gate()
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    (tmp_path / "held.png").write_bytes(gate.image)
    with subprocess.Popen([sys.executable, "script.py", "held.png"], cwd=tmp_path) as script:
        try:
            worker = gate.wait_until_held()
        finally:
            script.kill()
    assert wait_until(lambda: not is_running(worker))


def test_a_model_may_be_a_file(own_models):
    with Client() as client:
        assert client.classify_one(DIGITS[3], model=own_models / "letters.onnx").label == "d"


def test_a_missing_model_file_is_named(tmp_path):
    with Client() as client, pytest.raises(ModelFileError, match=r"gone\.onnx"):
        client.classify(DIGITS, model=tmp_path / "gone.onnx")


def test_a_missing_model_folder_is_named(tmp_path):
    with pytest.raises(UsageError, match="gone"):
        Client(models=tmp_path / "gone")

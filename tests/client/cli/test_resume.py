import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.client.cli.running import (
    COMMAND,
    column,
    inkdigit,
    linux_only,
    png_of,
    posix_only,
    read_rows,
    write_digits,
    write_file,
    write_model,
)
from tests.serving import wait_until
from tests.traps import CRASH, Traps

both_formats = pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])


@linux_only
@both_formats
def test_file_cut_anywhere_resumes_to_the_uninterrupted_one(out, quick_resume):
    names = ["=1.png", "'2.png", 'a,"b".png', "new\nline.png", r"\x{0a}.png", "\n.png", "၇.png"]
    write_digits(dict.fromkeys([*names, os.fsdecode(b"\xe9.png")], 7))
    arguments = ["classify", ".", "-m", write_model("mine.onnx", "၇၈"), "-o", out, "--resume"]
    inkdigit(*arguments)
    whole = Path(out).read_bytes()
    ends = [place + 1 for place, byte in enumerate(whole) if byte == ord("\n")]
    inside_a_character = whole.index("၇".encode()) + 1
    for cut in (0, 1, 2, 3, 5, inside_a_character, *ends, *(end - 1 for end in ends)):
        Path(out).write_bytes(whole[:cut])
        inkdigit(*arguments)
        assert Path(out).read_bytes() == whole, cut


@both_formats
def test_finished_files_are_not_read_again_and_errors_are_retried(photos, out):
    write_file(photos[2], b"half copied")
    inkdigit("classify", "photos", "-o", out, status=1)
    write_digits({photos[0]: 9, photos[2]: 2, "photos/5.png": 5})
    summary = inkdigit("classify", "photos", "-o", out, "--resume").stderr
    assert column(read_rows(out), "label") == list("013425")
    assert "Kept 4 rows" in summary
    assert "6 sure." in summary


def test_paths_spelt_another_way_are_the_same_files(quick_resume, photos):
    inkdigit("classify", *photos[:2], "-o", "out.csv")
    inkdigit("classify", Path("photos").absolute(), "-o", "out.csv", "--resume")
    assert column(read_rows("out.csv"), "label") == list("01234")


def test_error_of_a_deleted_file_goes_and_that_of_a_file_not_retried_stays(quick_resume, photos):
    deleted, other = write_file("photos/bad.png", b""), write_file("bad.png", b"")
    inkdigit("classify", "photos", other, "-o", "out.csv", status=1)
    Path(deleted).unlink()
    inkdigit("classify", "photos", "-o", "out.csv", "--resume", status=1)
    assert column(read_rows("out.csv"), "path") == [*photos, other]


def assert_refused(message, out, *arguments):
    before, neighbours = Path(out).read_bytes(), set(Path(out).parent.iterdir())
    assert message in inkdigit("classify", *arguments, "-o", out, "--resume", status=2).stderr
    assert Path(out).read_bytes() == before
    assert set(Path(out).parent.iterdir()) == neighbours


@both_formats
def test_another_version_of_the_model_is_refused(quick_resume, photos, out):
    inkdigit("classify", photos[0], "-m", write_model("mine.onnx", "ab"), "-o", out)
    assert_refused("written by mine version", out, "photos", "-m", write_model("mine.onnx", "ba"))


def test_resuming_from_another_folder_is_refused_rather_than_doubled(
    quick_resume, photos, monkeypatch
):
    inkdigit("classify", "photos", "-o", "out.csv")
    monkeypatch.chdir("photos")
    assert_refused("from the same folder", "../out.csv", ".")


@both_formats
@pytest.mark.parametrize("content", [b"my notes", b"file,label\na.png,1\n", png_of(1)], ids=len)
def test_file_that_is_not_our_results_is_refused(quick_resume, photos, out, content):
    assert_refused("can't be resumed", write_file(out, content), "photos")


@both_formats
def test_damaged_line_in_the_middle_is_named(quick_resume, photos, out):
    inkdigit("classify", "photos", "-o", out)
    lines = Path(out).read_bytes().splitlines(keepends=True)
    write_file(out, b"".join([*lines[:2], b"damage\n", *lines[2:]]))
    assert_refused("line 3", out, "photos")


def test_resumed_run_gets_past_a_file_that_crashes_its_decoder(photos, tmp_path, monkeypatch):
    Traps(tmp_path).install(monkeypatch)
    write_file("photos/2.png", CRASH)
    inkdigit("classify", "photos", "-o", "out.jsonl", "--resume", "--workers", 1, status=1)
    rows = read_rows("out.jsonl")
    assert column(rows, "label") == ["0", "1", None, "3", "4"]
    assert "crashed" in rows[2]["error"]


def test_table_cannot_be_resumed(quick_resume, photos):
    inkdigit("classify", "photos", "-o", "out.txt")
    assert_refused("CSV or JSON Lines", "out.txt", "photos")


def interrupted(number):
    """Signal a run that is under way, check that it can be resumed, and return how it ended."""
    paths = [write_file("in/0.png", png_of(3)), *(f"in/{n}.png" for n in range(1, 4000))]
    for path in paths[1:]:
        os.link(paths[0], path)
    arguments = ["classify", "in", "-m", write_model("mine.onnx", "ab"), "-o", "out.csv"]
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background would pass on that SIGINT is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_until(lambda: Path("out.csv").exists() and Path("out.csv").stat().st_size > 500)
        os.killpg(run.pid, number)
        said = run.stderr.read()
    assert 0 < len(read_rows("out.csv")) < len(paths)
    inkdigit(*arguments, "--resume")
    assert column(read_rows("out.csv"), "path") == paths
    return run.returncode, said


@posix_only
def test_ctrl_c_keeps_the_finished_rows_and_says_how_to_go_on():
    status, said = interrupted(signal.SIGINT)
    assert status == 130
    assert said.splitlines() == [
        "The finished rows are in out.csv. Run again with --resume for the rest.",
        "Interrupted.",
    ]


@posix_only
def test_kill_9_keeps_the_finished_rows():
    assert interrupted(signal.SIGKILL) == (-signal.SIGKILL, "")


@posix_only
def test_full_disk_keeps_the_finished_rows_and_says_how_to_go_on(photos):
    import resource

    run = subprocess.run(
        [*COMMAND, "classify", "photos", "-o", "out.csv"],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (250, 250)),
    )
    (line,) = run.stderr.splitlines()
    assert run.returncode == 2
    assert "--resume" in line
    assert "Kept 2 rows" in inkdigit("classify", "photos", "-o", "out.csv", "--resume").stderr
    assert column(read_rows("out.csv"), "path") == photos


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize(
    ("first", "other"),
    [
        ("", "--rotate 0"),
        ("--digits 1-2", "--digits 1"),
        ("--region a=0,0,1,1", "--region a=0,0,1,0.5"),
    ],
)
def test_read_resumes_only_with_the_same_settings(quick_resume, photos, out, first, other):
    inkdigit("read", photos[0], "-o", out, *first.split())
    again = "read", *photos[:2], "-o", out, "--resume"
    assert "other settings" in inkdigit(*again, *other.split(), status=2).stderr
    assert "Kept 1 row" in inkdigit(*again, *first.split()).stderr

import codecs
import json
import os
import subprocess
from pathlib import Path

import pytest

from inkdigit.cli.formats.csv import Csv
from inkdigit.cli.locking import locked
from inkdigit.cli.rows import DIGITS
from inkdigit.cli.writing import line_writer
from tests.client.cli.running import (
    COMMAND,
    inkdigit,
    linux_only,
    posix_only,
    read_rows,
    write_file,
    write_model,
)
from tests.drawing import draw_digit, encode
from tests.serving import wait_until


def test_output_that_holds_results_is_refused_and_untouched(photos):
    write_file("out.csv", b"a week's work")
    error = inkdigit("classify", "photos", "-o", "out.csv", status=2).stderr
    assert "--resume" in error
    assert "--overwrite" in error
    assert Path("out.csv").read_bytes() == b"a week's work"


def test_overwrite_replaces_the_output(photos):
    write_file("out.csv", b"old\n" * 1000)
    inkdigit("classify", "photos", "-o", "out.csv", "--overwrite")
    assert len(read_rows("out.csv")) == 5


def test_an_image_is_never_overwritten_with_results(photos):
    write_file("a.jpg", b"a photo")
    inkdigit("classify", "a.jpg", "-o", "a.jpg", "-f", "csv", "--overwrite", status=2)
    assert Path("a.jpg").read_bytes() == b"a photo"


@pytest.mark.parametrize("mistake", ["typo", "photos --model typo"])
def test_wrong_call_does_not_cost_the_file_that_it_would_overwrite(photos, mistake):
    write_file("out.csv", b"old")
    inkdigit("classify", *mistake.split(), "-o", "out.csv", "--overwrite", status=2)
    assert Path("out.csv").read_bytes() == b"old"


@pytest.mark.parametrize("flag", ["--overwrite", "--resume"])
def test_output_locked_by_excel_names_the_cause(photos, monkeypatch, flag):
    inkdigit("classify", "photos", "-o", "out.csv")
    unlocked = Path.open

    # This is what Windows answers while Excel has the file open.
    def locked(path, *arguments, **settings):
        if path.name == "out.csv":
            raise PermissionError(13, "Permission denied")
        return unlocked(path, *arguments, **settings)

    monkeypatch.setattr(Path, "open", locked)
    error = inkdigit("classify", "photos", "-o", "out.csv", flag, status=2).stderr
    assert "out.csv can't be written: Permission denied. If a program such as Excel" in error


def test_rows_reach_the_file_while_the_run_waits_for_more(tmp_path):
    path = tmp_path / "out.csv"
    with line_writer(path, Csv(DIGITS), append=True) as write:
        write("one\n")
        write("two\n")
        wait_until(lambda: path.read_text("utf-8-sig") == "one\ntwo\n")


def test_reader_that_stops_early_ends_the_run_quietly(photos):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, "classify", "photos"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")


@linux_only
def test_full_disk_under_standard_output_is_one_line(photos):
    with Path("/dev/full").open("wb") as full:
        run = subprocess.run([*COMMAND, "classify", "photos"], stdout=full, stderr=subprocess.PIPE)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 2
    assert b"No space left" in line


def test_csv_redirected_to_a_file_is_marked_as_utf8_too(photos):
    with Path("out.csv").open("wb") as file:
        subprocess.run([*COMMAND, "classify", "photos", "-f", "csv"], stdout=file, check=True)
    assert Path("out.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"path,")


def on_a_western_console(*arguments):
    command = [*COMMAND, "classify", "--model", write_model("မြန်မာ.onnx", "၇၈"), *arguments]
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, env=env, capture_output=True, check=True).stdout


def test_console_that_lacks_burmese_still_shows_the_value(photos):
    assert rb"\u1047 (7)" in on_a_western_console(photos[0])


def test_programs_get_utf8_whatever_the_console(photos):
    assert json.loads(on_a_western_console(photos[0], "-f", "jsonl").decode())["label"] == "၇"


@posix_only
def test_progress_bar_goes_to_a_terminal_and_leaves_the_results_clean(photos):
    screen, terminal = os.openpty()
    command = [*COMMAND, "classify", "photos", "-f", "csv"]
    env = os.environ | {"TERM": "xterm", "TTY_INTERACTIVE": "1"}
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=env, check=True)
    shown = b""
    while b"5 sure" not in shown:
        shown += os.read(screen, 2**16)
    os.close(terminal)
    os.close(screen)
    assert b"5/5" in shown
    assert run.stdout.startswith(b"path,")
    assert len(run.stdout.splitlines()) == 6


def test_file_that_another_run_is_writing_is_refused_and_untouched(photos):
    write_file("out.csv", b"being written")
    command = [*COMMAND, "classify", "photos", "-o", "photos/../out.csv", "--overwrite"]
    with locked(Path("out.csv")):
        run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 2
    assert "Another run is writing" in run.stderr
    assert Path("out.csv").read_bytes() == b"being written"
    assert {path.name for path in Path().iterdir()} == {"out.csv", "photos"}


@pytest.mark.parametrize("more", [[], ["--resume", "--workers", "1"]], ids=["here", "worker"])
def test_damaged_tag_is_not_warned_of(more):
    # One entry, whose text lies past the end.
    exif = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x0f\x01\x02\0\x40\0\0\0\0\x10\0\0\0\0\0\0"
    write_file("a.jpg", encode(draw_digit(7), "JPEG", exif=exif))
    command = [*COMMAND, "classify", "a.jpg", "-o", "out.csv", *more]
    (line,) = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert line.endswith("1 sure.")

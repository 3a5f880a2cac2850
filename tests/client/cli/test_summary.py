from pathlib import Path

from PIL import Image

from inkdigit import Result, Status
from inkdigit.cli.rows import DIGITS, DigitRow
from inkdigit.cli.summary import Tally
from tests.client.cli.running import inkdigit, posix_only, write_file, write_model
from tests.drawing import draw_digit, encode
from tests.pages import draw_page


def test_summary_counts_each_status_and_names_the_model(photos, latin):
    write_file("photos/blank.png", encode(Image.new("L", (64, 64), 255)))
    write_file("photos/bad.png", b"")
    summary = inkdigit("classify", "photos", status=1).stderr.splitlines()[0]
    assert summary == f"7 images by latin (version {latin.info.version}): 5 sure, 1 blank, 1 error."


def test_summary_names_the_first_errors_and_counts_the_rest():
    for number in range(5):
        write_file(f"{number}.png", b"")
    lines = inkdigit("classify", ".", "-o", "out.csv", status=1).stderr.splitlines()
    assert [line[:5] for line in lines[1:-1]] == ["0.png", "1.png", "2.png"]
    assert "2 more errors" in lines[-1]


@posix_only
def test_names_in_the_summary_cannot_drive_the_terminal():
    write_file("\x1b]0;title\7.png", b"")
    write_file("\x1b[2J.txt", b"notes")
    summary = inkdigit("classify", ".", status=1, color=True).stderr
    assert summary.count(r"\x{1b}") == 2
    assert "\x1b" not in summary


def test_model_that_is_sure_of_the_doubtful_images_is_suggested(photos):
    summary = inkdigit("classify", "photos", "-m", write_model("other.onnx", "ab", sure=False))
    assert summary.stderr.endswith("5 of the 5 doubtful images tried. Use it with --model latin\n")


def test_nothing_is_suggested_when_the_other_models_doubt_too(photos, monkeypatch, tmp_path):
    write_model("models/one.onnx", "ab", sure=False)
    write_model("models/two.onnx", "cd", sure=False)
    monkeypatch.setattr("inkdigit_engine.catalog.BUILT_IN", tmp_path / "models")
    assert inkdigit("classify", "photos", "-m", "one").stderr.endswith("5 unsure.\n")


def test_nothing_is_suggested_when_the_model_is_sure(photos):
    write_model("models/eager.onnx", "ab")
    assert inkdigit("classify", "photos", "--models", "models").stderr.endswith("5 sure.\n")


def test_model_that_cannot_reject_is_never_suggested(photos, monkeypatch, tmp_path):
    write_model("models/doubting.onnx", "ab", sure=False)
    write_model("models/radius.onnx", "123")
    monkeypatch.setattr("inkdigit_engine.catalog.BUILT_IN", tmp_path / "models")
    assert inkdigit("classify", "photos", "-m", "doubting").stderr.endswith("5 unsure.\n")


def test_digits_are_not_suggested_to_someone_who_asks_for_closing_radii():
    for digit in range(10):
        write_file(f"tiles/{digit}.png", encode(draw_digit(digit, 28, pen=0.09)))
        write_file(f"tiles/photo-{digit}.png", encode(draw_digit(digit)))
    said = inkdigit("classify", "tiles", "-m", "closing-radius").stderr
    assert " sure, " in said
    assert "--model" not in said


def test_read_is_suggested_for_an_image_of_several_digits():
    write_file("amount.png", encode(draw_page("2573")))
    said = inkdigit("classify", "amount.png").stderr
    assert "1 rejected" in said
    assert "amount.png seems to hold several digits. Read those with `inkdigit read`." in said


def test_read_suggests_the_model_that_reads_the_page():
    write_file("page.png", encode(draw_page("2573 38", "694")))
    said = inkdigit("read", "page.png", "-m", write_model("other.onnx", "၇၈", sure=False)).stderr
    assert said.endswith("Use it with --model latin\n")


def test_read_is_not_suggested_for_other_ink():
    letter = Path(__file__).parents[3] / "examples" / "letter-r.jpg"
    assert inkdigit("classify", letter).stderr.endswith("1 rejected.\n")


def test_sample_of_doubtful_files_is_small_and_drawn_from_the_whole_run():
    tally = Tally(DIGITS)
    for number in range(1000):
        row = DigitRow.of(Result(Status.UNSURE if number % 2 else Status.SURE))
        row.path = str(number)
        tally.add([row])
    sample = set(map(int, tally.doubtful_sample))
    assert len(sample) == 24
    assert all(number % 2 for number in sample)
    assert {number // 250 for number in sample} == {0, 1, 2, 3}

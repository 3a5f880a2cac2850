import csv
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inkdigit_training.datasets import open_dataset
from inkdigit_training.errors import DataError
from tests.training.labelled import label_folders, pairs, reasons, run

CAFE = "sub/café 2.png"
EXPECTED = [("003.png", "7"), (CAFE, "0")]


@pytest.fixture
def opened(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("003.png", CAFE):
        (tmp_path / name).touch()

    def open_with(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return open_dataset(tmp_path)

    return open_with


FORMS = {
    "plain": f"file,label\n003.png,7\n{CAFE},0\n",
    "european excel": f"\ufeffsep=;\r\nFile Name;Digit (0-9)\r\n003.png;7,0\r\n{CAFE};0,0\r\n",
    "tabs, reversed": f"LABEL\tIMAGE\n7\t003.png\n0\t{CAFE}",
    "spaces": f'003.png   7\n"{CAFE}" 0\n',
    "no header": f"003.png,7\n{CAFE},0\n",
    "foreign header": f"Datei,Ziffer\n003.png,7\n{CAFE},0\n",
    "title and gaps": f"Labels,March\n,,\n\nfile,label,\n\n003.png,7,\n,,\n{CAFE},0,\n",
    "column groups": f"Details,,Values\nphoto,digit,date\n003.png,7,today\n{CAFE},0,today\n",
    "class among others": f"writer,path,class\nA,003.png,7\nB,{CAFE},0\n",
    "pandas": f",file,label\n0,003.png,7.0\n1,{CAFE},0.0\n",
    "padding": f'file , label\n 003.png\xa0, "7"\n{CAFE},0\u200b\n',
    "marked as text": f'file,label\n003.png,\'7\n{CAFE},="0"\n',
    "exponent, full width": f"file,label\n003.png,7E+00\n{CAFE},０\n",
    "windows paths": "file,label\nC:\\scans\\003.PNG,7\n.\\sub\\café 2.png,0\n",
    "bare names, zeros lost": "id,label\n3,7\ncafé 2,0\n",
    "decomposed": unicodedata.normalize("NFD", f"file,label\n003.png,7\n{CAFE},0\n"),
    "old line ends, a repeat": f"file,label\r003.png,7\r{CAFE},0\r003.png,7\r",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_samples(opened, form):
    samples = pairs(opened(FORMS[form]).samples)
    assert [(unicodedata.normalize("NFC", name), label) for name, label in samples] == EXPECTED


@pytest.mark.parametrize("labels", [("007", "07"), ("12.50", "7.00"), ("1,000", "2"), ("NA", "-")])
def test_labels_that_only_look_like_something_else_stay(opened, labels):
    dataset = opened(f"file;label\n003.png;{labels[0]}\n{CAFE};{labels[1]}\n")
    assert tuple(sample.label for sample in dataset.samples) == labels


def test_first_row_is_no_header_just_because_its_label_is_y(opened):
    assert opened(f"003.png,y\n{CAFE},x\n").labels == ("x", "y")


@pytest.mark.parametrize(
    ("rows", "name", "reason"),
    [
        ("003.png,7\n003.png,1", "003.png", "line 3 says 7 but line 4 says 1"),
        ("003.png,", "003.png", "line 3: it has no label"),
        ("003.png,#N/A", "003.png", "line 3: it has no label"),
        ("003.png,1,5", "003.png", "line 3: it has more cells"),
        ("gone.png,1", "gone.png", "line 3: there is no such image"),
        ("other/café 2.png,1", "other/café 2.png", "line 3: there is no such image"),
        ("", "003.png", "It is not in labels.csv"),
    ],
)
def test_bad_row_is_named_and_costs_the_others_nothing(opened, rows, name, reason):
    dataset = opened(f"file,label\n{CAFE},0\n{rows}\n")
    assert dataset.labels == ("0",)
    assert reason in reasons(dataset)[name]


def test_name_that_fits_two_images_is_not_guessed(opened, tmp_path):
    (tmp_path / "003.jpg").touch()
    dataset = opened(f"file,label\n{CAFE},0\n003,7\n")
    assert "line 3: 2 images have this name" in reasons(dataset)["003"]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (FORMS["plain"], "cp1252", "line 3: not UTF-8"),
        (FORMS["plain"], "utf-16", "line 1: not UTF-8"),
        (f'file,label\n003.png,"7\n{CAFE},0\n', "utf-8", "line 2: its quotes don't pair up"),
        (",003.png\n", "utf-8", "line 1: it is not clear which column"),
        ("003.png,7,2\n", "utf-8", "line 1: it is not clear which column"),
        ("file,label,label\n003.png,7,2\n", "utf-8", "line 1: two columns are named 'label'"),
        ("file,label\n", "utf-8", "none of its rows"),
    ],
)
def test_file_that_cannot_be_trusted_is_refused_with_its_cause(opened, text, encoding, message):
    with pytest.raises(DataError, match=message):
        opened(text, encoding)


def test_results_of_classify_are_a_labels_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    label_folders(tmp_path / "=photos", "27", hands=1)
    (tmp_path / "=photos" / "broken.png").touch()
    (tmp_path / "out").mkdir()
    run("classify", "=photos", "-o", "out/results.csv")
    dataset = open_dataset("out/results.csv")
    assert [(s.image.parent.name, s.label) for s in dataset.samples] == [("2", "2"), ("7", "7")]
    assert "it has no label" in dataset.skipped[0].reason


_quick = settings(
    derandomize=True,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@_quick
@given(st.from_regex(r'[a-cက၀][a-c,;|" ]{0,4}[a-c]', fullmatch=True), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_quotes_comes_back(opened, tmp_path, label, separator):
    with (tmp_path / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("file", "label"), ("003.png", label)])
    assert open_dataset(tmp_path).labels == (label,)


@_quick
@given(st.lists(st.sampled_from([*',;"\n\0 3/\\', "003.png", "label", "file", "x" * 300])))
def test_any_text_gives_samples_or_a_message(opened, pieces):
    try:
        outcome = opened("".join(pieces)).samples[0].label
    except DataError as error:
        outcome = str(error)
    assert outcome

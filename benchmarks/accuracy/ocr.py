"""The general text readers, each in its best form for digits."""

import csv
import io
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.accuracy.readers import SURE, Answer, Read, Reader, digits_of
from inkdigit_engine.model_file import parse_graph, read_metadata
from inkdigit_engine.page import Pixels
from inkdigit_engine.session import Session

_HEIGHT, _PADDED_WIDTH, _MARGIN = 48, 320, 10
_DIGITS, _SIGNS = "0123456789", ".,-=:"
_LANGUAGES = {"latin": ("eng", _DIGITS), "burmese": ("mya", "၀၁၂၃၄၅၆၇၈၉")}


def ppocr(venv: Path | None, padded: bool) -> Reader:
    """Return PP-OCRv6's small recogniser alone, limited to digits and signs.

    Padded, as `rapidocr` runs it, it is more accurate. Unpadded it is faster.
    """
    path = next(venv.rglob("PP-OCRv6_rec_small.onnx"), None) if venv else None
    if path is None:
        raise click.ClickException("Give --ppocr a virtual environment that has rapidocr 3.10.")
    content = path.read_bytes()
    session = Session(content)
    characters = ["", *(read_metadata(parse_graph(content), "character") or "").split("\n")]
    allowed = [0, *map(characters.index, _DIGITS + _SIGNS)]

    def answer(image: bytes, whole_numbers: bool) -> Answer:
        tensor = np.repeat(_line_of(image)[None, None] / np.float32(127.5) - 1, 3, axis=1)
        spare = max(0, _PADDED_WIDTH - tensor.shape[3]) if padded else 0
        tensor = np.pad(tensor, [(0, 0)] * 3 + [(0, spare)])
        frames = session.run(tensor)[0][:, allowed]
        best = frames.argmax(axis=1)
        text = "".join(characters[allowed[index]] for index, _ in groupby(best))
        if whole_numbers:
            return Answer(digits_of(text), bool(text) and frames.max(1)[best > 0].mean() > SURE)
        peaks = frames[:, 1:11].max(axis=0)
        return Answer(str(peaks.argmax()), len(text) == 1 and peaks.max() > SURE)

    def reader(script: str, whole_numbers: bool) -> Read | None:
        if script != "latin":
            return None
        return lambda images: [answer(image, whole_numbers) for image in images]

    return reader


def tesseract() -> Reader:
    if not shutil.which("tesseract"):
        raise click.ClickException("Install tesseract-ocr and tesseract-ocr-mya with apt-get.")
    return lambda script, whole_numbers: partial(_tesseract, script, whole_numbers)


def _tesseract(script: str, whole_numbers: bool, images: Sequence[bytes]) -> list[Answer]:
    language, digits = _LANGUAGES[script]
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{index}.pgm" for index in range(len(images))]
        for path, image in zip(paths, images, strict=True):
            line = _line_of(image)
            cv2.imwrite(path, np.pad(line, _MARGIN, constant_values=np.percentile(line, 75)))
        allowed = digits + _SIGNS if whole_numbers else digits
        # With a margin, mode 6 read more of our digits than the modes for a line or a character.
        options = ["-l", language, "--psm", "6", "-c", f"tessedit_char_whitelist={allowed}"]
        table = subprocess.run(
            ["tesseract", "stdin", "stdout", *options, "tsv"],
            input="\n".join(paths),
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            capture_output=True,
            encoding="utf-8",
            check=True,
        ).stdout
    words = defaultdict(list)
    for row in csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE):
        if row["text"]:
            words[int(row["page_num"]) - 1].append((digits_of(row["text"]), float(row["conf"])))
    answers = []
    for index in range(len(images)):
        text = "".join(word for word, _ in words[index])
        sure = min((score for _, score in words[index]), default=0) > 100 * SURE
        lone = Answer(text[:1], sure and len(text) == 1)
        answers.append(Answer(text, sure) if whole_numbers else lone)
    return answers


def _line_of(image: bytes) -> Pixels:
    grey = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_GRAYSCALE)
    width = max(_HEIGHT // 4, round(_HEIGHT * grey.shape[1] / grey.shape[0]))
    shrinking = grey.shape[0] > 2 * _HEIGHT
    return cv2.resize(
        grey, (width, _HEIGHT), None, 0, 0, cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    )

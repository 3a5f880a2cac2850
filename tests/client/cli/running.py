"""Runs the command, and makes its inputs and reads its outputs as a user's tools would."""

import csv
import json
import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
from click.testing import CliRunner

from inkdigit.cli import main
from inkdigit_engine.model_file import Calibration, ModelSpec, write_spec
from tests.drawing import draw_digit, encode

COMMAND = [sys.executable, "-m", "inkdigit"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files or signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's files")


def inkdigit(*arguments, status=0, **settings):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **settings)
    assert result.exit_code == status, result.output
    return result


def classify(*arguments, status=0, **settings):
    """Return the rows of `inkdigit classify`."""
    result = inkdigit("classify", "--format", "jsonl", *arguments, status=status, **settings)
    return [json.loads(line) for line in result.stdout.splitlines()]


def read_rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if name.endswith(".csv") else map(json.loads, file))


def column(rows, name):
    return [row[name] for row in rows]


@cache
def png_of(digit):
    return encode(draw_digit(digit))


def write_file(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return str(path)


def write_digits(digits):
    return [write_file(name, png_of(digit)) for name, digit in digits.items()]


def write_model(name, labels, sure=True):
    """Write a model whose answer to any ink is its first label."""
    bias = np.zeros(len(labels), np.float32)
    bias[0] = 20 if sure else 1
    graph = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        constant (float[N, 1, 28, 28] tiles) => (float[N, {len(labels)}] logits) {{
            pixels = Flatten(tiles)
            logits = Gemm(pixels, weights, bias)
        }}""")
    weights = np.zeros((28 * 28, len(labels)), np.float32)
    graph.graph.initializer.extend(
        map(onnx.numpy_helper.from_array, (weights, bias), ("weights", "bias"))
    )
    write_spec(graph, ModelSpec(tuple(labels), calibration=Calibration(sure=0.99)))
    return write_file(name, graph.SerializeToString())

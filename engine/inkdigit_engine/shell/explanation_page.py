"""An explanation as one HTML page, which has no script and loads nothing."""

import base64
import html
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import groupby, pairwise

from inkdigit_engine.explanation import Decision, Explanation, Layer, Picture, share
from inkdigit_engine.result import Result, Status
from inkdigit_engine.shell.escaping import escape

SIGNATURE = '<!doctype html>\n<html lang="en" data-inkdigit-explanation>\n'

_GLANCE = {
    "image": (
        "Is it upright, with one digit?",
        "If not, turn or crop it. A box marks what was read.",
    ),
    "writing": (
        "Is the digit whole, and alone?",
        "Marks in red were left out. The steps below show where a stroke was lost or a line kept.",
    ),
    "dust": ("Is this the digit?", "It was taken for dust. Crop the image, or move closer."),
    "input": (
        "Is the network's input legible?",
        "If not, detail was lost in preprocessing. Try a sharper or closer picture.",
    ),
    "contrast": (
        "Is there writing at full contrast?",
        "If so, it was too faint or was erased. Try more light, a darker pen or a closer crop.",
    ),
}
_FEATURES = (
    "This model gets stroke features",
    "They are not meant to be legible. Check the segments under Strokes.",
)


def page_of(explanation: Explanation, image_name: str) -> str:
    result = explanation.result
    style = files(__package__).joinpath("explanation.css").read_text(encoding="utf-8")
    return f"""{SIGNATURE}<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{_text(image_name)}: inkdigit explain</title>
<style>{style}</style>
<header class="{result.status}">
<h1><b>{_text(_answer(result))}</b> <span>{result.status}</span></h1>
<p>{_text(explanation.reason)}</p>
<p><small>{_text(image_name)}, with the model {_text(result.model)}
(version {_text(result.model_version)})</small></p>
</header>
<main class="{result.status}">
{"".join(_sections(explanation))}</main>
</html>
"""


def _answer(result: Result) -> str:
    if result.value is None or str(result.value) == result.label:
        return result.label or ""
    return f"{result.label} ({result.value})"


def _sections(explanation: Explanation) -> Iterator[str]:
    if explanation.result.status is Status.ERROR:
        yield "<p>The file did not decode to one image, so there are no steps to show.</p>\n"
        return
    yield _section(
        "glance",
        "At a glance",
        "If the answer is wrong, the first picture that looks wrong is where it went astray.",
        _glance(explanation),
    )
    yield _section("steps", "Preprocessing", "Each step that ran.", _figures(explanation.steps))
    if explanation.strokes:
        about = "How the ink divides into lines and arcs. " + (
            "This model's input is made from them."
            if explanation.preprocessing == "strokes"
            else "This model does not use them, so they had no part in the answer."
        )
        yield _section("strokes", "Strokes", about, _figures(explanation.strokes))
    if explanation.layers:
        about = "Each layer's output, on its own scale: black is zero, orange above and blue below."
        if explanation.layers_left_out:
            about += f" Another {explanation.layers_left_out:,} are not drawn."
        yield _section("layers", "Layers", about, _layers(explanation.layers))
    if explanation.decision:
        about = "The probability of each answer. A tick marks the threshold that it had to reach."
        if not explanation.decision.calibrated:
            about += " This model is not calibrated, so it is never sure."
        yield _section("scores", "Scores", about, iter([_bars(explanation.decision)]))


def _section(anchor: str, title: str, about: str, parts: Iterator[str]) -> str:
    return (
        f'<section id="{anchor}"><h2>{title}</h2><p>{about}</p>\n'
        f"<div>{''.join(parts)}</div></section>\n"
    )


def _glance(explanation: Explanation) -> Iterator[str]:
    steps = explanation.steps
    # Writing may be chosen in several views. The widest that counted shows most of what was lost.
    widest = next((step for step, then in pairwise(steps) if then.name in ("closer", "ink")), None)
    for step in steps:
        if step.name == "writing" and step is not widest:
            continue
        if step.name == "input" and explanation.preprocessing == "strokes":
            yield _figure(step.png, *_FEATURES)
        elif step.name in _GLANCE:
            yield _figure(step.png, *_GLANCE[step.name])
    if explanation.decision:
        yield (
            f'<figure><div class="frame">{_bars(explanation.decision, most=3)}</div><figcaption>'
            "<b>Are only the scores wrong?</b> Then the model does not know this shape. Try "
            "another model, or teach it with <code>inkdigit train</code>.</figcaption></figure>\n"
        )


def _figures(pictures: Sequence[Picture]) -> Iterator[str]:
    for number, picture in enumerate(pictures, 1):
        yield _figure(picture.png, f"{number}. {picture.title}", picture.note)


def _layers(layers: Sequence[Layer]) -> Iterator[str]:
    for ran, group in groupby(enumerate(layers, 1), lambda pair: bool(pair[1].png)):
        titled = [(f"{number}. {_title(layer)}", layer) for number, layer in group]
        if ran:
            yield from (_figure(layer.png, title, layer.note) for title, layer in titled)
        else:
            yield (
                '<p class="skipped"><b>Not used for this image</b>, as when the first network of '
                f"a cascade answers alone: {_text('; '.join(title for title, _ in titled))}.</p>\n"
            )


def _title(layer: Layer) -> str:
    operations = ", ".join(dict.fromkeys(layer.operations))
    # An exporter's serial number tells a reader nothing.
    if re.fullmatch(r"node_.*|", layer.name):
        return operations
    return f"{layer.name} ({operations})"


def _figure(png: bytes, title: str, note: str) -> str:
    return (
        f'<figure><div class="frame"><img alt="{_text(title)}" '
        f'src="data:image/png;base64,{base64.b64encode(png).decode()}"></div>'
        f"<figcaption><b>{_text(title)}</b> {_text(note)}</figcaption></figure>\n"
    )


def _bars(decision: Decision, most: int | None = None) -> str:
    best, *others = decision.scores[:most]
    rows = [_bar(best.label, best.probability, ("sure", decision.sure_from))]
    rows += [_bar(score.label, score.probability) for score in others]
    if decision.none is not None and decision.rejected_from is not None:
        rows.append(_bar("none", decision.none, ("rejected", decision.rejected_from)))
    return f"<table>{''.join(rows)}</table>"


def _bar(label: str, probability: float, threshold: tuple[str, float] | None = None) -> str:
    tick = legend = ""
    if threshold:
        tick = f'<i style="left:{threshold[1]:.2%}"></i>'
        legend = f"<small>{threshold[0]} from {threshold[1]:.2%}</small>"
    return (
        f'<tr><th>{_text(label)}</th><td><div class="bar" style="--share:{probability:.2%}">'
        f"{tick}</div>{legend}</td><td>{share(probability)}</td></tr>"
    )


def _text(text: str) -> str:
    return html.escape(escape(text)).replace(" × ", "&nbsp;×&nbsp;")

"""Pictures of every stage between an image and its result, made by the code that classifies."""

from inkdigit_engine.classifier import Classifier
from inkdigit_engine.decode import ImageSource, decode
from inkdigit_engine.explaining.layers import layer_pictures
from inkdigit_engine.explaining.steps import prepare, stroke_pictures
from inkdigit_engine.explaining.verdict import decision_of, reason_for
from inkdigit_engine.explanation import Explanation
from inkdigit_engine.preprocessing import to_tensor


def explain(image: ImageSource, classifier: Classifier) -> Explanation:
    """Return the image's result and how it came about."""
    (result,) = classifier.classify([image])
    if result.error:
        return Explanation(result, result.error.message)
    page, spec = decode(image), classifier.spec
    tile, steps = prepare(page, spec.input)
    if tile is None:
        return Explanation(result, reason_for(result, None), spec.input.preprocessing, steps)
    decision = decision_of(classifier.logits([tile]), spec)
    layers, left_out = layer_pictures(classifier.content, spec, to_tensor([tile], spec.input))
    return Explanation(
        result,
        reason_for(result, decision),
        spec.input.preprocessing,
        steps,
        stroke_pictures(page),
        layers,
        left_out,
        decision,
    )

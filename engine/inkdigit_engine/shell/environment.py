"""The settings of a process that is ours: a command or a worker, never a library's host."""

import warnings

MODEL_VARIABLE = "INKDIGIT_MODEL"
MODEL_HELP = f"A name from `inkdigit models`, or an .onnx file. {MODEL_VARIABLE} sets the default."


def silence_decoders() -> None:
    """Pillow warns of each damaged tag without naming the file, and then reads the image."""
    warnings.filterwarnings("ignore", module=r"PIL\.")

"""How well a model reads a labelled dataset."""

from inkdigit_training.evaluation.figures import Evaluation, Part, Share, share_of, summarise
from inkdigit_training.evaluation.reading import Reading, read_all

__all__ = ["Evaluation", "Part", "Reading", "Share", "read_all", "share_of", "summarise"]

"""Labelled images, from wherever they are kept.

```python
dataset = prepared(open_dataset("photos"))  # Reads each image once; see `dataset.skipped`.
training, validation = split(dataset, share=0.2, seed=0)
examples = examples_for(training, Input(), dataset.labels)
```
"""

from inkdigit_training.datasets.dataset import Dataset, Sample, Skipped
from inkdigit_training.datasets.labels import match_labels
from inkdigit_training.datasets.opening import open_dataset
from inkdigit_training.datasets.splitting import split
from inkdigit_training.datasets.tiles import examples_for, prepared

__all__ = [
    "Dataset",
    "Sample",
    "Skipped",
    "examples_for",
    "match_labels",
    "open_dataset",
    "prepared",
    "split",
]

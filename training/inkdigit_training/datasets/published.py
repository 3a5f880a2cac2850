"""The datasets that can be asked for by name."""

from dataclasses import dataclass

from inkdigit_engine.model_file import Source

FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)


@dataclass(frozen=True)
class Published:
    source: Source
    labels: str
    url: str
    algorithm: str
    digests: tuple[str, ...]
    """One for each of `FILES`."""
    digests_are_of_content: bool = False
    """Whether they are taken after unzipping, so that a mirror may compress differently."""


MNIST = Published(
    Source(
        "mnist", "LeCun, Cortes, Burges (ossci-datasets.s3.amazonaws.com/mnist)", "CC BY-SA 3.0"
    ),
    "0123456789",
    "https://ossci-datasets.s3.amazonaws.com/mnist",
    "md5",
    (
        "6bbc9ace898e44ae57da46a324031adb",
        "a25bea736e30d166cdddb491f175f624",
        "2646ac647ad5339dbf082846283269ea",
        "27ae3e4e09519cfbb04c329615203637",
    ),
    digests_are_of_content=True,
)
BHDD = Published(
    Source(
        "bhdd",
        "Swan Htet Aung, Hein Htet, Htoo Say Wah Khaing, Thuya Myo Nyunt "
        "(github.com/baseresearch/BHDD)",
        "CC BY-SA 4.0",
    ),
    "၀၁၂၃၄၅၆၇၈၉",
    # Unlike raw.githubusercontent.com, this address leads past Git LFS's pointer to the file.
    "https://github.com/baseresearch/BHDD/raw/HEAD/idx",
    "sha256",
    (
        "fb9d7106052243ec5d8ac299c181296e720d31651af78da874cc524ad8e3bdb3",
        "b55daa79cef10ebcb61122307d3c760a243979fd2c307af50b9a615345fa1c6e",
        "30daa7a178f7bbabc234da7845ab01fc4ca4fb80a837f723c4cf672cd2ab05d1",
        "198f774cf35cbfa0ad11b395f4a57afe7e901342b8f3c3443ea6121c14b986d2",
    ),
)
PUBLISHED = {published.source.name: published for published in (MNIST, BHDD)}

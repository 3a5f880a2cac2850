"""Scores the built-in digit models on real images, through the public API.

python -m benchmarks.accuracy DATA

DATA holds `evaluate-only/<set>/<label>/<file>` and `trainable/mnist`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from inkdigit import Client, Result, Status
from inkdigit_training.evaluation import Share, share_of
from inkdigit_training.evaluation.wording import interval, percent
from inkdigit_training.sources.idx import read_idx_split

LATIN_SETS = ("latin-wild", "latin-forms", "usps")
# By value, the digits that are often written exactly like a digit of the other script.
LOOK_ALIKES = {"burmese-photos": {"0", "5"}, "latin-wild": {"0", "9"}, "latin-forms": {"0", "9"}}


@dataclass(frozen=True)
class Score:
    right: Share
    sure: Share
    sure_but_wrong: int


def score(results: Sequence[Result], values: Sequence[str]) -> Score:
    right = [str(result.value) == value for result, value in zip(results, values, strict=True)]
    sure = [ok for ok, result in zip(right, results, strict=True) if result.status == Status.SURE]
    return Score(
        share_of(sum(right), len(right)), share_of(len(sure), len(right)), sure.count(False)
    )


def files_of(data: Path, name: str, prefix: str = "") -> list[Path]:
    return sorted((data / "evaluate-only" / name).rglob(f"{prefix}*.*"))


def score_files(client: Client, paths: Sequence[Path], model: str) -> Score:
    return score(list(client.classify(paths, model=model)), [path.parent.name for path in paths])


def score_mnist(client: Client, data: Path) -> Score:
    images, labels = read_idx_split(data / "trainable" / "mnist", "t10k")
    return score(list(client.classify(list(images), model="latin")), list(map(str, labels)))


def unlike_the_other_script(data: Path, name: str) -> list[Path]:
    return [path for path in files_of(data, name) if path.parent.name not in LOOK_ALIKES[name]]


def report(client: Client, data: Path) -> Iterator[str]:
    def row(model: str, name: str, scored: Score) -> str:
        right = scored.right
        return (
            f"| `{model}` | {name} | {right.count:,} of {right.total:,} | "
            f"{percent(right.share)} ({interval(right)}) | {percent(scored.sure.share, 1)} | "
            f"{scored.sure_but_wrong} |"
        )

    yield "| Model | Set | Right | Share (95% interval) | Sure | Sure but wrong |"
    yield "| --- " * 6 + "|"
    for name in LATIN_SETS:
        yield row("latin", f"`{name}`", score_files(client, files_of(data, name), "latin"))
    yield row("latin", "MNIST test set", score_mnist(client, data))
    for hand in ("", "handA", "handC", "handD"):
        scored = score_files(client, files_of(data, "burmese-photos", hand), "burmese")
        yield row("burmese", f"`{hand or 'burmese-photos'}`", scored)

    yield "\n| Model | Not its digits | Sure |"
    yield "| --- " * 3 + "|"
    for model, foreign in (("latin", ["burmese-photos"]), ("burmese", LATIN_SETS[:2])):
        sets = {
            f"`{name}`": files_of(data, name) for name in ("letters", "latin-numbers", "cheques")
        }
        for name in foreign:
            sets[f"`{name}`"] = files_of(data, name)
            sets[f"`{name}`, look-alikes aside"] = unlike_the_other_script(data, name)
        for name, paths in sets.items():
            sure = score_files(client, paths, model).sure
            count = f"{sure.count} of {sure.total:,} ({percent(sure.share, 1)})"
            yield f"| `{model}` | {name} | {count} |"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    with Client() as client:
        for line in report(client, data):
            click.echo(line)


if __name__ == "__main__":
    main()

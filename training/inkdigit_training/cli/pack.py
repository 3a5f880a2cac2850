"""`inkdigit pack`."""

from collections import Counter
from pathlib import Path

import click

from inkdigit_engine.reading_result import ROTATIONS
from inkdigit_training.cli.outputs import (
    FILE,
    check_destination,
    echo_lines,
    skipped_lines,
    writing,
)


@click.command(short_help="Turn labelled photos into one dataset file.")
@click.argument("data", required=False)
@click.option(
    "--sheet",
    "sheets",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    metavar="PHOTO",
    help="In place of DATA: a photo of rows that each hold the --labels, in order. Repeatable.",
)
@click.option(
    "--labels", metavar="TEXT", help="What each row of a --sheet holds: 0123456789, or a,b,10."
)
@click.option(
    "--rotate",
    type=click.Choice(ROTATIONS),
    help="Degrees clockwise that turn a --sheet upright. Worked out for the built-in scripts.",
)
@click.option(
    "-o",
    "--output",
    type=FILE,
    metavar="FILE.zip",
    help="The new file. By default it is named for DATA or the sheet.",
)
@click.option(
    "--contact-sheet",
    "contact",
    type=FILE,
    metavar="FILE.png",
    help="Where the contact sheet goes. By default, beside the new file.",
)
@click.option(
    "--test-share",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.2,
    show_default=True,
    help="How much of each label to hold back for `evaluate`, unless DATA has a test split.",
)
@click.option("--black-and-white", is_flag=True, help="Write tiles without grey levels.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Gives another split.")
@click.option("--overwrite", is_flag=True, help="Replace the file and the contact sheet.")
def pack(
    data: str | None,
    sheets: tuple[Path, ...],
    labels: str | None,
    rotate: int | None,
    output: Path | None,
    contact: Path | None,
    test_share: float,
    black_and_white: bool,
    seed: int,
    overwrite: bool,
) -> None:
    """Turn labelled photos into one dataset file, with 28x28 PNG tiles and a contact sheet.

    DATA is a folder with a folder for each label, a folder with a labels file, a labels file,
    results that a report saved, IDX files, a packed file, `mnist` or `bhdd`.
    """
    from inkdigit_engine.shell.progress import counting
    from inkdigit_training.datasets import open_dataset
    from inkdigit_training.datasets.contact_sheet import contact_sheet
    from inkdigit_training.datasets.packed import MANIFEST, write_packed
    from inkdigit_training.datasets.packing import ready_to_pack
    from inkdigit_training.datasets.sheets import parse_labels, read_sheets

    if (data is None) == (not sheets):
        raise click.UsageError("Give either DATA, or --sheet PHOTO with --labels.")
    if bool(sheets) != (labels is not None) or (rotate is not None and not sheets):
        raise click.UsageError("--sheet needs --labels, and --labels and --rotate need --sheet.")
    source = sheets[0] if sheets else Path(data or "")
    output = output or Path(f"{source.resolve().stem}.zip")
    if output.suffix.lower() != ".zip":
        raise click.UsageError("A packed file is a ZIP archive. End its name in .zip.")
    contact = contact or output.with_name(f"{output.stem}-sheet.png")
    if contact.suffix.lower() != ".png":
        raise click.UsageError("The contact sheet is a PNG. End its name in .png.")
    if contact.exists() and any(map(contact.samefile, sheets)):
        raise click.UsageError(f"{contact} is your photo. Name another --contact-sheet.")
    for path in (output, contact):
        check_destination(path, overwrite)

    if labels is None:
        dataset = open_dataset(source)
    else:
        dataset = read_sheets(sheets, parse_labels(labels), rotate)
    with counting("Reading", len(dataset.samples) + len(dataset.test)) as advance:
        dataset = ready_to_pack(dataset, test_share, seed, advance)
    with writing(output) as file:
        write_packed(file, dataset, black_and_white)
    with writing(contact) as file:
        contact_sheet(dataset, black_and_white).save(file, "PNG")

    training, test = len(dataset.samples), len(dataset.test)
    counts = Counter(sample.label for sample in dataset.samples + dataset.test)
    echo_lines(
        [
            f"Packed {training + test:,} images of {len(dataset.labels):,} labels into {output}: "
            f"{training:,} for training and {test:,} for testing.",
            "By label: " + ", ".join(f"{label} ({counts[label]:,})" for label in dataset.labels),
            f"Look over {contact} for images that are misfiled or badly cut.",
            *skipped_lines(dataset.skipped, f"{MANIFEST}, in the archive, lists them all."),
        ]
    )

"""The script that a folder is usually read with. Takes the network, the folder and the CSV."""

import csv
import sys
from pathlib import Path

from benchmarks.peers.hosted.baseline import Baseline

if __name__ == "__main__":
    read = Baseline(sys.argv[1])
    with Path(sys.argv[3]).open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "value"])
        for path in sorted(Path(sys.argv[2]).iterdir()):
            rows.writerow([path, *read([path.read_bytes()])])

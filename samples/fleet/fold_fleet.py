"""Fold a folder of recordings and profiles on a Spark cluster, into the bytes that one `fold --header` would write.

    spark-submit fold_fleet.py /shared/profiles --symfs /shared/binaries -o fleet.folded

Options that are not listed here go to fold. Every worker needs flamepipe, and the folders at the same paths.
"""

import argparse
import math
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from pyspark import SparkContext


class Part(NamedTuple):
    """Failure travels as a value: Spark would retry an exception, and bury fold's message in a traceback."""

    folded: bytes
    messages: bytes
    status: int


def run(command: list[str]) -> Part:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        return Part(b"", f"fold_fleet: a worker cannot run fold: {error}; give its path with --fold\n".encode(), 1)
    if done.returncode < 0:
        raise RuntimeError(f"fold was ended by signal {-done.returncode}")  # another worker may have more memory
    return Part(done.stdout, done.stderr, done.returncode)


def merge(fold: list[str], parts: list[Part]) -> Part:
    messages = b"".join(part.messages for part in parts)
    if status := max(part.status for part in parts):
        return Part(b"", messages, status)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"part-{number}") for number in range(len(parts))]
        for path, part in zip(paths, parts, strict=True):
            path.write_bytes(part.folded)
        merged = run([*fold, *map(str, paths)])
    return merged._replace(messages=messages + merged.messages)


def fold_on_cluster(spark: SparkContext, fold: list[str], flags: list[str], paths: list[str], batch: int) -> Part:
    # With --header each part keeps its event and unit, so a reducer refuses what one fold would refuse.
    commands = [[*fold, "--header", *flags, *paths[at : at + batch]] for at in range(0, len(paths), batch)]
    count = len(commands)
    parts = spark.parallelize(enumerate(commands), count).mapValues(run)
    # Only neighbours are merged, and in order, which a profile in time order needs and treeReduce does not promise.
    while count > 1:
        count = math.ceil(count / batch)
        groups = parts.groupBy(lambda numbered: numbered[0] // batch, count)
        parts = groups.mapValues(lambda group: merge(fold, [part for _, part in sorted(group)]))
    return parts.values().collect()[0]


def list_profiles(folder: Path) -> list[str]:
    """os.walk would pass over a folder that it cannot read."""
    paths = []
    for path in folder.absolute().iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            paths += list_profiles(path)
        elif path.stat().st_size:
            paths.append(str(path))
        else:
            print(f"fold_fleet: warning: {path} is empty", file=sys.stderr)
    return sorted(paths, key=os.fsencode)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("folder", type=Path, help="read with its subfolders, but for names that start with a dot")
    parser.add_argument("--symfs", type=Path, help="the folder of the recorded programs and libraries")
    parser.add_argument("--fold", default="flamepipe fold", help="the command on a worker (default: %(default)s)")
    parser.add_argument("--batch", type=int, default=16, help="files or parts for each fold (default: %(default)s)")
    # spark-submit joins standard error to standard output, so that cannot carry the result.
    parser.add_argument("-o", "--output", type=Path, required=True, help="a file on the driver's machine")
    options, flags = parser.parse_known_args()
    if options.batch < 2:
        parser.error("--batch must be at least 2")
    if options.symfs:
        flags += ["--symfs", str(options.symfs.absolute())]
    if options.output.exists() and not options.output.is_file():
        parser.error("-o takes a regular file")
    if not (paths := list_profiles(options.folder)):
        sys.exit(f"fold_fleet: {options.folder} holds no profiles")
    # Made first, so that an output that cannot be written costs no run of the cluster.
    with tempfile.TemporaryDirectory(dir=options.output.parent, prefix=".fold_fleet") as folder:
        with SparkContext(appName="flamepipe fold") as spark:
            result = fold_on_cluster(spark, shlex.split(options.fold), flags, paths, options.batch)
        sys.stderr.buffer.write(result.messages)
        if result.status == 0:
            Path(folder, "whole").write_bytes(result.folded)
            Path(folder, "whole").replace(options.output)
    return result.status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"fold_fleet: {error}")

"""A second or two of JSON, regular expressions, sorting, compression and clock reads."""

import json
import re
import time
import zlib


def main() -> None:
    for _ in range(6):
        records = [{"id": i, "name": f"item {i * 7919 % 10007}", "at": time.monotonic()} for i in range(40_000)]
        text = json.dumps(records)
        names = sorted(record["name"] for record in json.loads(text))
        print(len(re.findall(r"item \d+7", text)), len(names), len(zlib.compress(text.encode())))


main()

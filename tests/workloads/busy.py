"""Keeps the Python interpreter busy for the given number of seconds."""

import json
import re
import sys
import time
import zlib


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


deadline = time.monotonic() + float(sys.argv[1])
while time.monotonic() < deadline:
    rows = [{"id": i, "name": f"row {i * 7919 % 1000}"} for i in range(2000)]
    text = json.dumps(sorted(rows, key=lambda row: row["name"]))
    re.findall(r"row (\d+)", text)
    json.loads(zlib.decompress(zlib.compress(text.encode())))
    fibonacci(20)

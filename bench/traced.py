"""A workload for traces: it parses, prints and counts, as many times as its argument says."""

import collections
import json
import re
import sys

for _ in range(int(sys.argv[1])):
    table = json.loads(json.dumps({str(key): [key, key * 1.5, "x" * key] for key in range(30)}))
    collections.Counter(re.findall(r"\w+", str(table)))

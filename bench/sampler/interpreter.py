"""The Interpreter workload: JSON, regular expressions and zlib."""
import json
import re
import zlib

rows = [{"id": i, "name": "x" * (i % 50), "values": [i / 7] * 5} for i in range(5000)]
check = 0
for _ in range(50):
    text = json.dumps(rows)
    check += len(json.loads(text)) + len(re.findall(r'"name": "(x+)"', text))
    check = zlib.crc32(zlib.compress(text.encode()), check)
print(check)

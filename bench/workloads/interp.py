"""Keep CPython busy in varied C code.  Usage: interp.py SECONDS (of CPU time)"""
import json
import re
import sys
import time
import zlib


def tree(depth: int) -> dict[str, object]:
    if depth == 0:
        return {"id": 12345, "name": "leaf node", "score": 0.25}
    return {"level": depth, "children": [tree(depth - 1) for _ in range(3)]}


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def once() -> None:
    text = json.dumps(tree(5))
    json.loads(text)
    words = re.findall(r"[a-z]+", text)
    sorted(words, key=lambda word: (len(word), word[::-1]))
    zlib.decompress(zlib.compress(text.encode()))
    compile("\n".join(f"v{i} = [x * {i} for x in y]" for i in range(20)), "-", "exec")
    fib(17)


while time.process_time() < float(sys.argv[1]):
    once()

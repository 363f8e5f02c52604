#!/usr/bin/env python3
"""imap.py WORKERS CHUNK: does with multiprocessing what `library map` does."""
import multiprocessing
import sys

if __name__ == "__main__":
    workers, chunk = map(int, sys.argv[1:])
    with multiprocessing.Pool(workers) as pool:
        print("\n".join(pool.imap(str.upper, sys.stdin.read().splitlines(), chunk)))

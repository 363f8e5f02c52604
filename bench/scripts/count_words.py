#!/usr/bin/env python3
"""count_words.py SECONDS: a one-for-one JSON filter that takes so long to load, as a model would."""
import json
import sys
import time

time.sleep(float(sys.argv[1]))
for line in sys.stdin:
    event = json.loads(line)
    event["words"] = len(event["text"].split())
    sys.stdout.write(json.dumps(event) + "\n")

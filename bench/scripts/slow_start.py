#!/usr/bin/env python3
"""A one-for-one JSON filter that takes a second to load, as a model would."""
import json
import sys
import time

time.sleep(1)
for line in sys.stdin:
    event = json.loads(line)
    event["words"] = len(event["text"].split())
    sys.stdout.write(json.dumps(event) + "\n")

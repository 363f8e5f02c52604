#!/usr/bin/env python3
"""Echoes each line after 50 ms, as a call to a service would."""
import sys
import time

for line in sys.stdin:
    time.sleep(0.05)
    sys.stdout.write(line)

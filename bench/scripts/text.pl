#!/usr/bin/env perl
# The filter of S5, in a script that gomap cannot read.
exec "jq", "-c", ".text";

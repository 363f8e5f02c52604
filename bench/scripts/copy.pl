#!/usr/bin/env perl
# cat, in a script that gomap cannot read.
print while <STDIN>;

#!/bin/sh
set -eu

# The slot names the report, not the clock, so a late run or a backfill is labelled correctly.
echo "Disk usage, for $HOROLOG_SCHEDULED_AT"
du -sk -- "$@"

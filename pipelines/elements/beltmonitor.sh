#!/bin/sh
# beltmonitor.sh VIDEO CONFIG RECORDS: the least that measures drift, with a warning at 1% of the belt's width.
exec gst-launch-1.0 filesrc location="${1:?VIDEO}" ! decodebin ! cudawarp config="${2:?CONFIG}" ! cudahough \
  ! beltmonitor warning-percent=1 location="${3:?RECORDS}" ! fakesink

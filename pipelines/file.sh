#!/bin/sh
# file.sh VIDEO CONFIG MODEL RECORDS: the whole chain on a recording, as fast as it decodes.
exec gst-launch-1.0 filesrc location="${1:?VIDEO}" ! decodebin \
  ! cudawarp config="${2:?CONFIG}" ! cudacohog model="${3:?MODEL}" ! cudahough ! rboxnms \
  ! beltmonitor location="${4:?RECORDS}" ! fakesink

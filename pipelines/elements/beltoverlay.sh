#!/bin/sh
# beltoverlay.sh VIDEO CONFIG OUTPUT.png: the first frame from above, with its edges and drift drawn in.
exec gst-launch-1.0 filesrc location="${1:?VIDEO}" ! decodebin ! cudawarp config="${2:?CONFIG}" ! cudahough \
  ! beltmonitor ! beltoverlay ! videoconvert ! pngenc snapshot=true ! filesink location="${3:?OUTPUT}"

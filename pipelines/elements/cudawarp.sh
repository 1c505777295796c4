#!/bin/sh
# cudawarp.sh PICTURE DEGREES OUTPUT.png: turns a picture clockwise.
exec gst-launch-1.0 filesrc location="${1:?PICTURE}" ! decodebin ! videoconvert \
  ! cudawarp rotate="${2:?DEGREES}" expand=true ! videoconvert ! pngenc ! filesink location="${3:?OUTPUT}"

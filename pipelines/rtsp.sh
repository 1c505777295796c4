#!/bin/sh
# rtsp.sh ADDRESS CONFIG MODEL RECORDS: a network camera, until Ctrl-C. TCP loses no packets, and the queue drops
# frames rather than fall behind. It ends if the camera does; `beltvision serve` connects again.
exec gst-launch-1.0 -e rtspsrc location="${1:?ADDRESS}" protocols=tcp latency=200 ! application/x-rtp,media=video \
  ! decodebin ! queue leaky=downstream max-size-buffers=2 \
  ! beltvision config="${2:?CONFIG}" model="${3:?MODEL}" location="${4:?RECORDS}" ! fakesink

#!/bin/sh
# cudahough.sh VIDEO: prints the four strongest lines of each frame, or of a picture.
exec gst-launch-1.0 -m filesrc location="${1:?VIDEO}" ! decodebin \
  ! cudahough max-lines=4 post-messages=true message-interval=0 ! fakesink

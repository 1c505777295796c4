#!/bin/sh
# cudacohog.sh VIDEO MODEL: prints the items of each frame, with no belt. The model was taught without --config.
# cudacohog lists candidates, and rboxnms keeps one for each item. ../yolo-obb.c has rboxnms alone.
exec gst-launch-1.0 -m filesrc location="${1:?VIDEO}" ! decodebin \
  ! cudacohog model="${2:?MODEL}" ! rboxnms post-messages=true message-interval=0 ! fakesink

#!/bin/sh
# belttestsrc.sh VIDEO.avi CONFIG TRUTH: five seconds of a rendered belt, with its configuration and true records.
exec gst-launch-1.0 belttestsrc num-buffers=25 config-location="${2:?CONFIG}" truth-location="${3:?TRUTH}" \
  ! video/x-raw,format=I420,width=640,height=360,framerate=5/1 ! jpegenc ! avimux ! filesink location="${1:?VIDEO}"

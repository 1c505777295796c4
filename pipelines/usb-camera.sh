#!/bin/sh
# usb-camera.sh DEVICE CONFIG MODEL RECORDS [CAPS]: a camera such as /dev/video0, until Ctrl-C.
# CAPS chooses one of the modes that gst-device-monitor-1.0 lists, JPEG or raw.
exec gst-launch-1.0 -e v4l2src device="${1:?DEVICE}" ! "${5:-image/jpeg,width=1280,height=720}" \
  ! decodebin ! queue leaky=downstream max-size-buffers=2 ! videoconvert \
  ! beltvision config="${2:?CONFIG}" model="${3:?MODEL}" location="${4:?RECORDS}" ! fakesink

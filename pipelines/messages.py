#!/usr/bin/python3
"""Reads the belt's records from the bus. It needs python3-gi and gir1.2-gstreamer-1.0, and no package of ours.

usage: messages.py FILE_OR_URI CONFIG MODEL
"""

import json
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402


def show(message: Gst.Structure) -> None:
    if message.get_name() == "belt-record":  # once a second, and whenever the alarm changes
        record = json.loads(message.get_string("json"))
        print(f"frame {record['frame']}: drift {record['belt']['drift_mm']} mm, alarm {record['alarm']['level']}")
    elif message.get_name() == "item-counted":
        print(f"counted {message.get_value('class')} number {message.get_value('count')}")


def watch(source: str, config: str, model: str) -> None:
    Gst.init([])
    pipeline = Gst.parse_launch("uridecodebin name=source ! beltvision name=belt ! fakesink")
    pipeline.get_by_name("source").set_property("uri", source if "://" in source else Gst.filename_to_uri(source))
    pipeline.get_by_name("belt").set_properties(config=config, model=model)
    pipeline.set_state(Gst.State.PLAYING)
    wanted = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    try:
        while True:
            message = pipeline.get_bus().timed_pop_filtered(100 * Gst.MSECOND, wanted)  # lets Ctrl-C through
            if message is None:
                continue
            if message.type == Gst.MessageType.EOS:
                return
            if message.type == Gst.MessageType.ERROR:
                sys.exit(message.parse_error()[0].message)
            show(message.get_structure())
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    watch(*sys.argv[1:])

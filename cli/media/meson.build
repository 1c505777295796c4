sources = files(
  'analysis.cpp', 'belt_search.cpp', 'check_picture.cpp', 'container.cpp', 'decoders.cpp', 'encoding.cpp',
  'input.cpp', 'opening.cpp', 'pipeline.cpp', 'still_file.cpp', 'teaching_folder.cpp', 'video_file.cpp',
  'file_kinds.cpp', 'http_stream.cpp', 'intake.cpp', 'keep_alive.cpp', 'rtsp.cpp', 'sample_depth.cpp', 'turn.cpp',
  'gop_dealer.cpp', 'gop_syntax.cpp', 'nvdec_card.cpp', 'play_out.cpp', 'side_coder.cpp', 'still_queue.cpp',
)
needs = [dependency('dl'), dependency('gstreamer-tag-1.0', version: gst_version, include_type: 'system'),
         dependency('gstreamer-rtsp-1.0', version: gst_version, include_type: 'system')]

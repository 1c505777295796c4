elements_sources += files('edge_watch.cpp', 'motion_watch.cpp', 'reporter.cpp', 'video_timer.cpp')

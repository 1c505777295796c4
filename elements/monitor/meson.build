elements_sources += files('edge_watch.cpp')

belt_sources += files('edges.cpp')

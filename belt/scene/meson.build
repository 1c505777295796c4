belt_sources += files('drive.cpp', 'optics.cpp', 'scenario.cpp', 'scene.cpp')

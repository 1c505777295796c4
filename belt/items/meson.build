belt_sources += files('odometer.cpp', 'tracker.cpp')

belt_sources += files('odometer.cpp', 'tracker.cpp', 'training.cpp', 'training_windows.cpp')

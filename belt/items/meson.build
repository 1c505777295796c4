belt_sources += files('lessons.cpp', 'odometer.cpp', 'presumption.cpp', 'regression.cpp', 'tracker.cpp', 'training.cpp', 'trial.cpp', 'windows.cpp')

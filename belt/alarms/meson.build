belt_sources += files('alarm_logic.cpp', 'settings.cpp')

command_sources += files('arguments.cpp')

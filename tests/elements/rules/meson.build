rules_tests = files('endurance.cpp', 'links.cpp', 'properties.cpp', 'rig.cpp', 'streams.cpp')

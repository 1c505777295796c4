rules_tests = files('endurance.cpp', 'flights.cpp', 'links.cpp', 'properties.cpp', 'rig.cpp', 'streams.cpp')

suites += {'items': executable('test-items', 'alarms.cpp', 'model.cpp', 'monitor.cpp', 'motion.cpp', 'tracker.cpp',
                               '../elements/main.cpp',
                               override_options: quick, dependencies: [line, gtest, highway, json])}
simulated_sources += files('simulated_motion.cpp')

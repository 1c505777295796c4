suites += {'edges': executable('test-edges', 'choice.cpp', 'probe.cpp',
                               override_options: quick, dependencies: [line, gtest, highway, json])}
simulated_sources += files('simulated_probe.cpp')

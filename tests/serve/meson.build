suites += {'serve': executable('test-serve', 'dealing.cpp', 'decoders.cpp', 'frames.cpp', 'lasting.cpp', 'outbox.cpp', '../elements/main.cpp',
                               override_options: quick, dependencies: [cli_dep, scenes, gtest])}

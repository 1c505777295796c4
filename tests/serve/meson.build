suites += {'serve': executable('test-serve', 'frames.cpp', 'outbox.cpp', '../elements/main.cpp',
                               '../../cli/serve/outbox.cpp', '../../cli/serve/slot_file.cpp',
                               override_options: quick, dependencies: [elements_dep, gtest, dependency('zlib')])}

suites += {'items': executable('test-items', 'model.cpp', override_options: quick, dependencies: [line, gtest, highway, json])}

suites += {'api': executable('test-api', 'results.cpp', with_cuda ? 'cuda.cpp' : [], '../elements/main.cpp',
                             override_options: quick, dependencies: [line, gtest, api_dep, gst_check, gst_cuda, json])}

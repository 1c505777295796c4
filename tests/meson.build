gtest = dependency('gtest', main: true, required: get_option('tests'), include_type: 'system')
if not gtest.found()
  subdir_done()
endif

test_env = environment({'BELTVISION_SOURCE': meson.project_source_root()})
suites = {
  'kernels': executable('test-kernels', 'kernels/arguments.cpp', 'kernels/checksum.cpp', 'kernels/cohog.cpp', 'kernels/draw.cpp',
                        'kernels/hough.cpp', 'kernels/queues.cpp', 'kernels/rbox.cpp', 'kernels/sensor.cpp', 'kernels/warp.cpp', 'kernels/workers.cpp',
                        with_cuda ? ['kernels/launch_list.cpp'] : [], override_options: quick,
                        dependencies: [kernels_dep, gtest, highway, dependency('nlohmann_json', include_type: 'system'), with_cuda ? cuda_headers : []]),
}
executable('kernel-digests', 'kernels/digests.cpp', override_options: quick, dependencies: [kernels_dep, highway])

if not get_option('kernels_only')
  test_env.prepend('PATH', meson.project_build_root() / 'cli')
  foreach variable : ['GST_PLUGIN_PATH', 'GI_TYPELIB_PATH', 'LD_LIBRARY_PATH']
    test_env.prepend(variable, meson.project_build_root() / 'plugin')
  endforeach
  scenes = declare_dependency(
    link_with: static_library('test-scenes', 'support/scenes.cpp', dependencies: belt_dep), dependencies: belt_dep)
  line = declare_dependency(
    link_with: static_library('test-line', 'support/device_line.cpp', dependencies: cli_dep),
    dependencies: [cli_dep, scenes])

  gst_check = dependency('gstreamer-check-1.0', include_type: 'system')
  subdir('elements/rules')
  optional_tests = (gst_analytics.found() ? ['elements/analytics.cpp'] : []) + (with_cuda ? ['elements/contexts.cpp'] : [])
  if get_option('b_sanitize') == 'thread'
    optional_tests += 'support/glib_for_tsan.cpp'
  endif
  suites += {
    'belt': executable('test-belt', 'belt/config.cpp', 'belt/labels.cpp', 'belt/lenses.cpp',
                       'belt/records.cpp', override_options: quick, dependencies: [scenes, gtest, json]),
    'elements': executable('test-elements', 'elements/boxes.cpp', 'elements/chain.cpp', 'elements/cohog.cpp',
                           'elements/errors.cpp', 'elements/example.cpp', 'elements/formats.cpp', 'elements/gpu.cpp', 'elements/lines.cpp',
                           'elements/networks.cpp', 'elements/results.cpp', 'elements/shapes.cpp',
                           'elements/logs.cpp', 'elements/main.cpp', 'elements/timing.cpp', 'elements/warp.cpp', rules_tests, optional_tests,
                           override_options: quick,
                           dependencies: [line, gtest, json, api_dep, gst_check, gst_analytics, gst_cuda]),
    'pipelines': executable('test-pipelines', 'pipelines/command.cpp', 'pipelines/footage.cpp', 'pipelines/lens.cpp',
                            'pipelines/manual.cpp',
                            override_options: quick, dependencies: [belt_dep, gtest, json]),
  }

  rtsp_server = dependency('gstreamer-rtsp-server-1.0', required: false, include_type: 'system')
  if rtsp_server.found()
    executable('rtsp-camera', 'support/rtsp_camera.cpp', include_directories: root, dependencies: [rtsp_server, fmt])
  endif

  simulated_sources = files('simulated_gpu/driver.cpp', 'simulated_gpu/each.cpp', 'simulated_gpu/operations.cpp')
  subdir('api')
  subdir('edges')
  subdir('items')
  subdir('serve')

  if with_cuda
    cupti = cpp.find_library('cupti', dirs: cuda_libdirs + [cuda_root / 'extras/CUPTI/lib64'], required: false)
    if cupti.found()
      suites += {'transfers': executable('test-transfers', 'elements/transfers.cpp', 'elements/main.cpp',
                                         cpp_args: ['-isystem', cuda_root / 'extras/CUPTI/include'],
                                         override_options: quick, dependencies: [line, gtest, cupti, cuda_headers])}
    endif
    if gstreamer[0].version().version_compare('< 1.23')
      simulated_gpu = shared_library('cuda', simulated_sources, soversion: 1, override_options: quick,
                                     dependencies: [kernels_dep, cuda_headers])
      foreach name : ['elements', 'api']
        test('simulated-gpu-' + name, suites[name], args: '--gtest_filter=Gpu.*:*/OnGpu', suite: ['cpp', 'simulated-gpu'],
             depends: [simulated_gpu, plugin], timeout: 900,
             env: {'LD_PRELOAD': simulated_gpu.full_path(), 'BELTVISION_REQUIRE_GPU': '1',
                   'BELTVISION_SOURCE': meson.project_source_root(),
                   'GST_REGISTRY': meson.current_build_dir() / name + '-simulated-registry.bin'})
      endforeach
    endif
  endif

  # Only the parts that are used: all of OpenCV would not fit the bundle.
  opencv = dependency('opencv4', required: false, include_type: 'system').partial_dependency(compile_args: true, includes: true)
  static_parts = [cpp.find_library('opencv_objdetect', static: true, required: false),
                  cpp.find_library('opencv_dnn', static: true, required: false)]
  if opencv.found() and static_parts[0].found() and static_parts[1].found()
    executable('beltvision-bench', 'bench/bench.cpp', 'bench/boxes.cpp', 'bench/cameras.cpp', 'bench/command.cpp',
               'bench/deep_hough.cpp', 'bench/python_calls.cpp',
               'bench/features.cpp', 'bench/line.cpp', 'bench/main.cpp', 'bench/nvidia.cpp', 'bench/warps.cpp',
               override_options: ['optimization=2'],
               dependencies: [line, json, highway, dependency('dl'), opencv, static_parts, cpp.find_library('opencv_imgproc'),
                              cpp.find_library('opencv_core')])
  endif
endif

product = get_option('kernels_only') ? [] : [command, chessboard, plugin, api_lib, typelib]
foreach name, program : suites
  test(name, program, suite: ['cpp', name], env: test_env, timeout: 900, depends: product)
endforeach

# Each file is a test of its own. Those that play cameras in real time need the cores for themselves.
if python.found() and is_variable('package')
  test_env.prepend('PYTHONPATH', meson.project_build_root() / 'python')
  test_env.set('PYTHONDONTWRITEBYTECODE', '1')
  with_pytorch = ['test_networks.py', 'test_ultralytics.py']
  in_real_time = ['test_cameras.py', 'test_service_faults.py', 'test_page_api.py', 'test_page_browser.py', 'test_page_plant.py', 'test_serve.py']
  foreach suite : get_option('kernels_only') ? ['python'] : ['python', 'system']
    folder = meson.current_source_dir() / suite
    foreach file : run_command('sh', '-c', 'cd "$0" && ls test_*.py', folder, check: true).stdout().split()
      test(file, python, args: ['-m', 'pytest', '-p', 'no:cacheprovider', '--tb=short', '-qrsP', folder / file],
           suite: file in with_pytorch ? [suite, 'networks'] : suite,
           env: test_env, timeout: 900, depends: [product, package], is_parallel: file not in in_real_time)
    endforeach
  endforeach
endif

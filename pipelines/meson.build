# The examples see only what an application would.
if not gtest.found()
  subdir_done()
endif
add_languages('c', native: false)
executable('camera', 'camera.cpp', dependencies: [application_dep, gst_app], override_options: 'cpp_std=c++17')
executable('yolo-obb', 'yolo-obb.c', dependencies: application_dep,
           override_options: ['c_std=c99', 'warning_level=3'])

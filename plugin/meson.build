plugin = shared_module('gstbeltvision', 'plugin.cpp',
  dependencies: elements_dep,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: private_libdir,
)

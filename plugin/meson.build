plugin = shared_module('gstbeltvision', 'plugin.cpp',
  dependencies: elements_dep,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: private_libdir,
)

api_lib = shared_library('beltvision', 'tensors.cpp',
  dependencies: elements_dep,
  soversion: 0,
  install: true,
  install_rpath: private_libdir,
)
api_dep = declare_dependency(link_with: api_lib, dependencies: elements_dep)
install_headers('beltvision.h')
import('pkgconfig').generate(name: 'beltvision', description: 'The C interface of the beltvision plugin',
                             requires: 'gstreamer-1.0', libraries: ['-L${libdir}', '-lbeltvision'])

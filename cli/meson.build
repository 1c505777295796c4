gst_app = dependency('gstreamer-app-1.0', version: gst_version, include_type: 'system')

command = executable('beltvision',
  'calibrate.cpp',
  'demo.cpp',
  'doctor.cpp',
  'input.cpp',
  'main.cpp',
  'pipeline.cpp',
  'run.cpp',
  'summary.cpp',
  'train.cpp',
  dependencies: [elements_dep, gst_app, dependency('CLI11', include_type: 'system')],
  install: true,
  install_rpath: private_libdir,
)

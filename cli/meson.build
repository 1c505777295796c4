gst_app = dependency('gstreamer-app-1.0', version: gst_version, include_type: 'system')
gst_tag = dependency('gstreamer-tag-1.0', version: gst_version, include_type: 'system')

pipeline_lib = static_library('beltvision-pipeline', 'pipeline.cpp', dependencies: elements_dep)
pipeline_dep = declare_dependency(link_with: pipeline_lib, dependencies: elements_dep)

subdir('chessboard')

# Each folder adds its own.
command_sources = []
command_deps = []
subdir('live')
subdir('regression')
subdir('serve')
subdir('web')

command = executable('beltvision',
  'belt_search.cpp',
  'calibrate.cpp',
  'calibration.cpp',
  'check_picture.cpp',
  'chessboard/command.cpp',
  'container.cpp',
  'decoders.cpp',
  'demo.cpp',
  'doctor.cpp',
  'encoding.cpp',
  'endpoint.cpp',
  'input.cpp',
  'main.cpp',
  'run.cpp',
  'still_file.cpp',
  'summary.cpp',
  'teaching_folder.cpp',
  'train.cpp',
  'video_file.cpp',
  command_sources,
  dependencies: [command_deps, pipeline_dep, gst_app, gst_tag, dependency('dl'), dependency('CLI11', include_type: 'system')],
  override_options: ['optimization=1'],  # it compiles in half the time, and the work is in the libraries
  install: true,
  install_rpath: private_libdir,
  build_rpath: '$ORIGIN/chessboard',
)
alias_target('command', command, chessboard)

sources = files(
  'baseline.cpp', 'batch.cpp', 'check.cpp', 'compare.cpp', 'compare_files.cpp', 'drawing.cpp', 'evidence.cpp', 'identity.cpp',
  'junit.cpp', 'luma.cpp', 'outcome_file.cpp', 'page.cpp', 'playback.cpp', 'record.cpp', 'recordings.cpp',
  'report.cpp', 'results.cpp', 'run_comparison.cpp', 'single_run.cpp', 'wording.cpp', 'workers.cpp',
)
sources += custom_target('report', input: 'report.gresource.xml', output: 'report_resource.cc', depfile: 'report_resource.d',
  command: [compile_resources, '--c-name=report', '--sourcedir', meson.current_source_dir() / 'report'])
cpp.has_header('kainjow/mustache.hpp', required: true)
needs = [pugixml, dependency('libcrypto')]

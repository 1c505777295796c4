json = dependency('nlohmann_json', include_type: 'system')

belt_sources = files(
  'annotation.cpp',
  'config.cpp',
  'files.cpp',
  'labels.cpp',
  'lens_file.cpp',
  'measure.cpp',
  'model.cpp',
  'record.cpp',
  'record_fields.cpp',
  'record_file.cpp',
  'record_text.cpp',
  'spelling.cpp',
  'toml_section.cpp',
  'view.cpp',
)
subdir('alarms')
subdir('edges')
subdir('items')
subdir('scene')
subdir('training')

belt_lib = shared_library('beltvision-belt', belt_sources,
  dependencies: [kernels_dep, json, dependency('tomlplusplus'), dependency('eigen3', include_type: 'system'),
                 dependency('zlib'), dependency('iconv'), dependency('yaml-cpp', include_type: 'system'),
                 dependency('pugixml')],
  cpp_args: '-fno-trapping-math',  # lets loops with clamps be vectorised, and changes no result
  kwargs: layer,
)
belt_dep = declare_dependency(link_with: belt_lib, dependencies: kernels_dep)

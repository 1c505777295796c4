json = dependency('nlohmann_json', include_type: 'system')
toml = dependency('tomlplusplus')
support_lib = static_library('support', 'files.cpp', 'json_lines.cpp', 'line_file.cpp', 'relay.cpp', 'spelling.cpp', 'toml_section.cpp',
  dependencies: [kernels_dep, json, toml, dependency('iconv')],
  override_options: quick,
)

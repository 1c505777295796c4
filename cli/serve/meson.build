command_sources += files(
  'archive.cpp',
  'camera_store.cpp',
  'clip_file.cpp',
  'command.cpp',
  'keeper.cpp',
  'messages.cpp',
  'metrics.cpp',
  'outbox.cpp',
  'plant.cpp',
  'recorder.cpp',
  'registers.cpp',
  'service.cpp',
  'slot_file.cpp',
  'station.cpp',
)
command_deps += [json, dependency('gio-2.0', include_type: 'system'), dependency('tomlplusplus'), dependency('zlib')]

foreach feature, library : {'modbus': 'libmodbus', 'mqtt': 'libmosquitto', 'systemd': 'libsystemd'}
  found = dependency(library, required: get_option(feature), include_type: 'system')
  command_sources += files(feature + (found.found() ? '.cpp' : '_absent.cpp'))
  command_deps += found
endforeach

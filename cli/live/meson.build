command_sources += files(
  'analysis.cpp',
  'connection.cpp',
  'continuity.cpp',
  'gpus.cpp',
  'live_camera.cpp',
  'recipe.cpp',
  'shutter.cpp',
  'source.cpp',
)

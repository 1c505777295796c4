soup = dependency('libsoup-3.0', version: '>= 3.2', required: get_option('web'), include_type: 'system')

if soup.found()
  web_lib = static_library('beltvision-web',
    'guard.cpp',
    'http.cpp',
    'listener.cpp',
    'messages.cpp',
    'site.cpp',
    dependencies: [elements_dep, json, soup],
    override_options: 'optimization=1',  # nothing here is hot, and it compiles in half the time
  )
  command_deps += declare_dependency(link_with: web_lib)
else
  command_sources += files('absent.cpp')
endif

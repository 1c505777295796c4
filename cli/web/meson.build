soup = dependency('libsoup-3.0', version: '>= 3.2', required: get_option('web'), include_type: 'system')
command_sources += files('arguments.cpp')

if soup.found()
  # The gnome module would need a C compiler for this one file.
  page = custom_target('page',
    input: 'page.gresource.xml',
    output: 'page_resource.cpp',
    depfile: 'page_resource.d',
    command: [find_program('glib-compile-resources'), '--generate-source', '--internal',
              '--c-name=page', '--sourcedir', meson.current_source_dir() / 'page', '--dependency-file=@DEPFILE@',
              '--target=@OUTPUT@', '@INPUT@'],
  )
  web_lib = static_library('beltvision-web',
    'album.cpp',
    'api.cpp',
    'calibrating.cpp',
    'guard.cpp',
    'http.cpp',
    'json.cpp',
    'lesson_folder.cpp',
    'listener.cpp',
    'messages.cpp',
    'page_files.cpp',
    'saving.cpp',
    'setup.cpp',
    'site.cpp',
    'teaching.cpp',
    'watching.cpp',
    page,
    dependencies: [elements_dep, json, soup],
    override_options: 'optimization=1',  # nothing here is hot, and it compiles in half the time
  )
  command_deps += declare_dependency(link_with: web_lib)
else
  command_sources += files('absent.cpp')
endif

if meson.can_run_host_binaries()
  custom_target('manual', output: 'beltvision.1', command: [find_program('make_manual.py'), command, '@OUTPUT@'],
                depend_files: 'make_manual.py', install: true, install_dir: get_option('mandir') / 'man1',
                install_tag: 'man')
endif

doc_dir = get_option('datadir') / 'doc/beltvision'
install_data('../README.md', '../LICENSE', install_dir: doc_dir, install_tag: 'doc')
install_subdir('../docs', install_dir: doc_dir, install_tag: 'doc')
install_subdir('../pipelines', install_dir: doc_dir, exclude_files: 'meson.build', exclude_directories: '__pycache__',
               install_tag: 'doc')

# The loader finds libraries under /usr/local only through its cache.
meson.add_install_script('sh', '-c', '[ -n "$DESTDIR" ] || [ "$(id -u)" != 0 ] || ldconfig', install_tag: 'runtime')

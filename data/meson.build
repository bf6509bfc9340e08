datadir = get_option('datadir')

i18n.merge_file(
  input: app_id + '.desktop.in',
  output: app_id + '.desktop',
  type: 'desktop',
  po_dir: '../po',
  install: true,
  install_dir: datadir / 'applications',
)

foreach kind, folder : {'metainfo.xml': 'metainfo', 'xml': 'mime/packages'}
  i18n.merge_file(
    input: '@0@.@1@.in'.format(app_id, kind),
    output: '@0@.@1@'.format(app_id, kind),
    po_dir: '../po',
    install: true,
    install_dir: datadir / folder,
  )
endforeach

configure_file(
  input: app_id + '.service',
  output: '@PLAINNAME@',
  configuration: {'BINDIR': get_option('prefix') / get_option('bindir')},
  install_dir: datadir / 'dbus-1/services',
)

if not get_option('flatpak')
  i18n.merge_file(
    input: configure_file(
      input: app_id + '.policy.in',
      output: app_id + '.policy.in',
      configuration: {'RECORDER': recorder_path},
    ),
    output: app_id + '.policy',
    data_dirs: '../po',
    po_dir: '../po',
    install: true,
    install_dir: datadir / 'polkit-1/actions',
  )
endif

# For the programs in the build folder.
schemas = gnome.compile_schemas(depend_files: app_id + '.gschema.xml')
install_data(app_id + '.gschema.xml', install_dir: schema_dir)

install_data('icons' / app_id + '.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data('icons' / app_id + '-symbolic.svg', install_dir: datadir / 'icons/hicolor/symbolic/apps')
install_data('emberline-cli.bash', rename: 'emberline-cli', install_dir: datadir / 'bash-completion/completions')
install_data('emberline.bash', rename: 'emberline', install_dir: datadir / 'bash-completion/completions')
install_man('emberline.1', 'emberline-cli.1')

gnome.post_install(
  glib_compile_schemas: true,
  gtk_update_icon_cache: not get_option('flatpak'),
  update_desktop_database: not get_option('flatpak'),
  update_mime_database: true,
)

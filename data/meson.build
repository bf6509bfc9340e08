i18n.merge_file(
  input: app_id + '.desktop.in',
  output: app_id + '.desktop',
  type: 'desktop',
  po_dir: '../po',
  install: true,
  install_dir: get_option('datadir') / 'applications',
)

i18n.merge_file(
  input: configure_file(
    input: app_id + '.policy.in',
    output: app_id + '.policy.in',
    configuration: {'RECORDER': recorder_path},
  ),
  output: app_id + '.policy',
  po_dir: '../po',
  install: true,
  install_dir: get_option('datadir') / 'polkit-1/actions',
)

install_data('icons' / app_id + '.svg', install_dir: get_option('datadir') / 'icons/hicolor/scalable/apps')

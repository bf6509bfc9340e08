project(
  'emberline',
  'c',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

app_id = 'io.github.emberline.Emberline'
recorder_path = get_option('prefix') / get_option('libexecdir') / 'emberline-recorder'
schema_dir = get_option('prefix') / get_option('datadir') / 'glib-2.0/schemas'
cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="@0@"'.format(meson.project_name()),
  '-DEMB_APP_ID="@0@"'.format(app_id),
  '-DEMB_RESOURCES="/@0@"'.format(app_id.replace('.', '/')),
  '-DEMB_VERSION="@0@"'.format(meson.project_version()),
  '-DEMB_LOCALE_DIR="@0@"'.format(get_option('prefix') / get_option('localedir')),
  '-DEMB_RECORDER_PATH="@0@"'.format(recorder_path),
  '-DEMB_SCHEMA_DIR="@0@"'.format(schema_dir),
  '-DG_LOG_DOMAIN="Emberline"',
  # The oldest libraries we support. Naming them also silences what newer ones deprecate.
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
  '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  cc.get_supported_arguments(
    # Lets a prefetch claim a line for writing. Any x86-64 processor since 2006 runs or ignores the instruction.
    '-mprfchw',
    '-fno-plt',
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
  ),
  language: 'c',
)

# A Flatpak runs some of its programs on the host, whose C library may be older than the runtime's.
host_link_args = get_option('flatpak') ? ['-static'] : []

gnome = import('gnome')
i18n = import('i18n')

subdir('data')
subdir('ui')

# The window does not start without its schema, so whatever links the resources waits for that too.
resources = [resources, schemas]

subdir('src')
subdir('po')
subdir('help')
if get_option('tests')
  subdir('tests')
endif

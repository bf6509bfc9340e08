subdir('fuzz')

test_env = environment(
  {
    'G_TEST_SRCDIR': meson.current_source_dir(),
    'G_TEST_BUILDDIR': meson.current_build_dir(),
    'G_DEBUG': 'fatal-criticals',
    'G_SLICE': 'always-malloc',
    'LC_ALL': 'C.UTF-8',
    'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
    'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.supp',
    'PYTHONDONTWRITEBYTECODE': '1',
    'EMBERLINE_RECORDER': recorder.full_path(),
    'EMBERLINE_CLI': cli.full_path(),
  },
)

library_tests = [
  'analysis',
  'base',
  'damage',
  'event-list',
  'live',
  'order',
  'printer',
  'ring',
  'session',
  'sheet',
  'significance',
  'slices',
]
cli_tests = [
  'annotate',
  'cli',
  'compare',
  'events',
  'export',
  'inject',
  'limits',
  'oracles',
  'parallel',
  'perf',
  'record',
  'report',
  'resources',
  'spells',
  'stacks',
  'stat',
  'symbols',
  'text',
  'trace',
  'waits',
]
window_tests = [
  'window',
  'window-find',
  'window-record',
  'window-source',
  'window-timeline',
  'window-tracks',
  'window-waits',
]

executable('bench-cores', 'bench-cores.c', objects: cli.extract_all_objects(recursive: false), dependencies: core)

threads = []
if get_option('b_sanitize') == 'thread'
  wrapped = []
  foreach name : ['mutex_lock', 'mutex_unlock', 'cond_wait', 'cond_wait_until', 'once_init_enter', 'once_init_leave', 'atomic_rc_box_release_full', 'thread_pool_new', 'thread_pool_push', 'thread_pool_free']
    wrapped += '-Wl,--wrap=g_' + name
  endforeach
  threads = declare_dependency(sources: 'thread-annotations.c', link_args: wrapped)
  cli = executable('emberline-cli', objects: cli.extract_all_objects(recursive: false), dependencies: [core, threads])
  test_env.set('EMBERLINE_CLI', cli.full_path())
  test_env.set('TSAN_OPTIONS', 'halt_on_error=1:ignore_noninstrumented_modules=1')
endif

support = static_library('support', 'support.c', fuzz_targets, dependencies: core)
foreach name : library_tests
  program = executable('test-' + name, 'test-@0@.c'.format(name), link_with: support, dependencies: [core, threads])
  test(name, program, env: test_env, protocol: 'tap', timeout: 300)
endforeach

foreach name : cli_tests
  test(name, find_program('run-python'), args: 'test_' + name, env: test_env, depends: cli, protocol: 'tap', timeout: 400)
endforeach

test('desktop', find_program('run-python'), args: 'test_desktop', env: test_env, protocol: 'tap', timeout: 400)

window_dependencies = [app, dependency('gtk4-x11', include_type: 'system')]
driver = static_library('driver', 'window-driver.c', dependencies: window_dependencies)
foreach name : ['bench-recording', 'bench-window']
  executable(name, name + '.c', link_with: driver, dependencies: window_dependencies)
endforeach

# GTK and fontconfig never free their caches. The tests check instead that each window and document is freed.
foreach name : window_tests
  program = executable('test-' + name, 'test-@0@.c'.format(name), link_with: [support, driver], dependencies: window_dependencies)
  test(
    name,
    find_program('in-display'),
    args: ['env', 'ASAN_OPTIONS=detect_leaks=0', program],
    env: test_env,
    protocol: 'tap',
    timeout: 400,
    priority: 1,
  )
endforeach

test('lint', find_program('../build-aux/lint'), args: meson.project_build_root(), protocol: 'tap', timeout: 800, priority: 2)

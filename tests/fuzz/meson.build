fuzz_targets = files('fuzz-targets.c')

if get_option('fuzzers')
  foreach name, target : {
    'perf': 'recording',
    'trace': 'recording',
    'text': 'recording',
    'format': 'format',
    'symbols': 'symbols',
  }
    executable(
      'fuzz-' + name,
      'fuzz-main.c',
      fuzz_targets,
      c_args: '-DFUZZ_TARGET=fuzz_' + target,
      link_args: '-fsanitize=fuzzer',
      dependencies: core,
    )
  endforeach
endif

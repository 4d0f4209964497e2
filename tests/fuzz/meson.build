# Without the fuzzer they are only compiled, so that they keep up with the code.
foreach name : ['reader', 'analyses', 'tracepoint', 'names', 'program', 'trace']
  build_target(
    name,
    name + '.c',
    'harness.c',
    target_type: get_option('fuzz') ? 'executable' : 'static_library',
    link_args: '-fsanitize=fuzzer',
    dependencies: core_dependency,
  )
endforeach

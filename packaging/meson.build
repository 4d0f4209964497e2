# What is installed besides the command, the plugin, the shared library and the headers.

# The static library is one object in which only perfsift_ names are global, so that none of ours meets a program's.
api = static_library(
  'perfsift-api',
  api_sources,
  gnu_symbol_visibility: 'hidden',
  dependencies: core_dependency.partial_dependency(compile_args: true, includes: true),
)
to_machine_code = cc.get_id() == 'gcc' ? ['-flto=auto', '-flinker-output=nolto-rel'] : ['-flto']
linked = custom_target(
  input: [api, core],
  output: 'linked.o',
  command: [
    cc.cmd_array(),
    ['-r', '-nostdlib', '-O2', '-fPIC'],
    get_option('b_lto') ? to_machine_code : [],
    ['-Wl,--whole-archive', '@INPUT0@', '-Wl,--no-whole-archive', '@INPUT1@', '-o', '@OUTPUT@'],
  ],
)
hidden = custom_target(
  input: linked,
  output: 'perfsift.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=perfsift_*', '@INPUT@', '@OUTPUT@'],
)
static_library('perfsift', hidden, link_language: 'c', install: true)

# As flags rather than as packages, or a program that links the shared library would need their headers too.
import('pkgconfig').generate(
  name: 'perfsift',
  description: 'Reads the recordings of Linux perf',
  libraries: ['-L${libdir}', '-lperfsift'],
  libraries_private: ['-ldw', '-lelf', '-larchive', '-lzstd', '-ldeflate', '-ltraceevent', '-lZydis', '-liberty', '-pthread'],
)

install_subdir('../docs', install_dir: doc_directory)
install_subdir('../examples', install_dir: doc_directory)
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: doc_directory)
install_data('../spark/stacks.py', '../spark/queries.sql', install_dir: get_option('datadir') / 'perfsift/spark')

# The command writes these from its own tables of flags, so a cross build needs an exe_wrapper for them.
if meson.can_run_host_binaries()
  custom_target(
    output: 'man1',
    command: [perfsift, 'help', '--man-pages', '@OUTPUT@'],
    install: true,
    install_dir: get_option('mandir'),
  )
  foreach shell, place : {
    'bash': ['perfsift', 'bash-completion/completions'],
    'zsh': ['_perfsift', get_option('prefix') == '/usr' ? 'zsh/vendor-completions' : 'zsh/site-functions'],
  }
    custom_target(
      output: place[0],
      command: [perfsift, 'help', '--' + shell],
      capture: true,
      install: true,
      install_dir: get_option('datadir') / place[1],
    )
  endforeach
endif

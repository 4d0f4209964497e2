project(
  'perfsift',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'c_std=c17',
    'optimization=2',
    'debug=true',
    'warning_level=2',
    'b_lto=true',
    'b_lto_threads=4',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPERFSIFT_VERSION="@0@"'.format(meson.project_version()),
  '-DHOST_ARCH="@0@"'.format(host_machine.cpu_family()),
  # Bytes from a file are read through many types.
  '-fno-strict-aliasing',
  cc.get_supported_arguments(
    # It joins narrow loads into wide ones, which then wait for the narrow stores that came just before.
    '-fno-tree-slp-vectorize',
    # Else gcc clears small structures with `rep stos`, which takes longer to start than memset takes to finish.
    '-mstringop-strategy=libcall',
    '-Wshadow',
    '-Wvla',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wstrict-prototypes',
    # Callbacks share a signature, and members that are left out are meant to be zero.
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

dependencies = [
  dependency('threads'),
  dependency('libelf'),
  dependency('libdw'),
  dependency('libarchive'),
  dependency('libdebuginfod').partial_dependency(compile_args: true),
  dependency('libzstd'),
  dependency('libdeflate'),
  dependency('libtraceevent', include_type: 'system'),
  dependency('libxxhash').partial_dependency(compile_args: true),
  cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

library_sources = files(
  'src/base/arena.c',
  'src/base/buffer.c',
  'src/base/compressor.c',
  'src/base/decompress.c',
  'src/base/error.c',
  'src/base/file.c',
  'src/base/intern.c',
  'src/base/map.c',
  'src/base/memory.c',
  'src/base/sink.c',
  'src/base/sort.c',
  'src/base/spool.c',
  'src/base/threads.c',
  'src/format/attr.c',
  'src/format/batch.c',
  'src/format/damage.c',
  'src/format/events.c',
  'src/format/expand.c',
  'src/format/features.c',
  'src/format/framing.c',
  'src/format/header.c',
  'src/format/kernel_records.c',
  'src/format/last_time.c',
  'src/format/pack.c',
  'src/format/pt_settings.c',
  'src/format/queue.c',
  'src/format/reader.c',
  'src/format/record.c',
  'src/format/sample.c',
  'src/format/scan.c',
  'src/format/schema.c',
  'src/format/source.c',
  'src/format/span.c',
  'src/format/tool_records.c',
  'src/format/tracing.c',
  'src/binary/binary.c',
  'src/binary/catalog.c',
  'src/binary/cfi.c',
  'src/binary/debug_info.c',
  'src/binary/debuginfod.c',
  'src/binary/demangle.c',
  'src/binary/dwarf_file.c',
  'src/binary/eh_frame.c',
  'src/binary/elf_file.c',
  'src/binary/elf_symbols.c',
  'src/binary/files.c',
  'src/binary/handlers.c',
  'src/binary/identity.c',
  'src/binary/image.c',
  'src/binary/image_dwarf.c',
  'src/binary/jit.c',
  'src/binary/jitdump.c',
  'src/binary/kallsyms.c',
  'src/binary/kernel.c',
  'src/binary/memory_image.c',
  'src/binary/module.c',
  'src/binary/perf_map.c',
  'src/binary/plt.c',
  'src/binary/program.c',
  'src/binary/ranges.c',
  'src/binary/search.c',
  'src/binary/split_dwarf.c',
  'src/binary/x86.c',
  'src/process/machine.c',
  'src/process/space.c',
  'src/process/view.c',
  'src/pt/blocks.c',
  'src/pt/clock.c',
  'src/pt/flow.c',
  'src/pt/lane.c',
  'src/pt/merge.c',
  'src/pt/packet.c',
  'src/pt/place.c',
  'src/pt/pool.c',
  'src/pt/rare.c',
  'src/pt/trace.c',
  'src/pt/walk.c',
  'src/stack/bare_trace.c',
  'src/stack/branch_history.c',
  'src/stack/calls.c',
  'src/stack/expression.c',
  'src/stack/filter.c',
  'src/stack/frames.c',
  'src/stack/itrace.c',
  'src/stack/read_ahead.c',
  'src/stack/resolver.c',
  'src/stack/session.c',
  'src/stack/sources.c',
  'src/stack/synthesis.c',
  'src/stack/unwind.c',
  'src/stack/worker.c',
  'src/analysis/call_tree.c',
  'src/analysis/census.c',
  'src/analysis/findings.c',
  'src/analysis/profile.c',
  'src/analysis/report.c',
  'src/analysis/survey.c',
  'src/analysis/titles.c',
  'src/analysis/timeline/call_stack.c',
  'src/analysis/timeline/cut.c',
  'src/analysis/timeline/from_samples.c',
  'src/analysis/timeline/from_trace.c',
  'src/analysis/timeline/reconcile.c',
  'src/analysis/timeline/rules.c',
  'src/analysis/timeline/slices.c',
  'src/analysis/timeline/timeline.c',
  'src/analysis/timeline/track.c',
  'src/output/doctor.c',
  'src/output/document.c',
  'src/output/dump.c',
  'src/output/escape.c',
  'src/output/folded.c',
  'src/output/info.c',
  'src/output/pack_writer.c',
  'src/output/packet_text.c',
  'src/output/report_data.c',
  'src/output/report_graph.c',
  'src/output/report_text.c',
  'src/output/stream.c',
  'src/output/trace_fields.c',
  'src/output/script/attr_text.c',
  'src/output/script/branch_stack.c',
  'src/output/script/data_source.c',
  'src/output/script/fields.c',
  'src/output/script/hardware_trace.c',
  'src/output/script/header_text.c',
  'src/output/script/line_start.c',
  'src/output/script/place.c',
  'src/output/script/record_line.c',
  'src/output/script/registers.c',
  'src/output/script/sample_line.c',
  'src/output/script/script.c',
  'src/output/script/stat_table.c',
  'src/output/script/trace_guard.c',
  'src/output/script/tracepoint.c',
  'src/output/timeline/fxt.c',
  'src/output/timeline/json.c',
  'src/output/timeline/summary.c',
  'src/output/timeline/timeline_file.c',
)

api_sources = files(
  'src/api/frames.c',
  'src/api/reader.c',
)

command_sources = files(
  'src/cli/doctor.c',
  'src/cli/dump.c',
  'src/cli/export.c',
  'src/cli/flags.c',
  'src/cli/info.c',
  'src/cli/main.c',
  'src/cli/pack.c',
  'src/cli/progress.c',
  'src/cli/report.c',
  'src/cli/script.c',
  'src/cli/shared_flags.c',
  'src/cli/trace.c',
  'src/cli/trace_flags.c',
)

core = static_library(
  'perfsift-core',
  library_sources,
  include_directories: ['include', 'src'],
  dependencies: dependencies,
  gnu_symbol_visibility: 'hidden',
)
core_dependency = declare_dependency(
  link_with: core,
  include_directories: ['include', 'src'],
  dependencies: dependencies,
)

libperfsift = shared_library(
  'perfsift',
  api_sources,
  gnu_symbol_visibility: 'hidden',
  dependencies: core_dependency,
  link_args: '-Wl,--exclude-libs,libiberty.a',
  version: meson.project_version(),
  install: true,
)
libperfsift_dependency = declare_dependency(link_with: libperfsift, include_directories: 'include')
install_subdir('include/perfsift', install_dir: get_option('includedir'))

foreach example : ['count_records', 'print_lines', 'print_stacks']
  executable(example, 'examples' / example + '.c', dependencies: libperfsift_dependency)
endforeach
executable('iterate', 'bench/iterate.c', dependencies: libperfsift_dependency)

perfsift = executable('perfsift', command_sources, dependencies: core_dependency, install: true)

if get_option('tests')
  subdir('tests/unit')
endif
if get_option('tests') or get_option('fuzz')
  subdir('tests/fuzz')
endif

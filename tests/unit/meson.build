executable(
  'units',
  'main.c',
  'base_test.c',
  'binary_test.c',
  'order_test.c',
  'output_test.c',
  'space_test.c',
  dependencies: [core_dependency, dependency('cmocka')],
)
executable('replay', 'replay.c', dependencies: core_dependency)

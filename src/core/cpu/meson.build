core_sources += files(
  'failures.c',
  'run.c',
  'fast/narrow_panels.c',
  'fast/products/along_rows.c',
  'fast/joined_columns.c',
  'runtime/batch.c',
  'runtime/cgroup.c',
  'runtime/heap.c',
  'runtime/pool.c',
  'runtime/threads.c',
)

subdir('lanes')
subdir('bytes')
subdir('openblas')

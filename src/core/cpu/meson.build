core_sources += files(
  'failures.c',
  'run.c',
  'fast/panels.c',
  'fast/row_product.c',
  'runtime/batch.c',
  'runtime/cgroup.c',
  'runtime/heap.c',
  'runtime/pool.c',
  'runtime/threads.c',
)

subdir('lanes')
subdir('openblas')

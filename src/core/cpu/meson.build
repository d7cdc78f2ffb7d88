core_sources += files('batch.c', 'cgroup.c', 'failures.c', 'heap.c', 'pool.c', 'run.c', 'threads.c')

subdir('lanes')
subdir('openblas')

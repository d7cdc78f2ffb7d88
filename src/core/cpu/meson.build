core_sources += files('batch.c', 'failures.c', 'pool.c', 'run.c', 'threads.c')

subdir('lanes')
subdir('openblas')

core_sources += files('batch.c', 'failures.c', 'pool.c', 'run.c', 'shortcut.c', 'threads.c')

subdir('lanes')
subdir('openblas')

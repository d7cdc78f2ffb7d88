subdir('lanes')
subdir('openblas')

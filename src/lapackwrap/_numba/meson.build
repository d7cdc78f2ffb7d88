py.install_sources(
  '__init__.py',
  'core_call.py',
  'overloads.py',
  subdir: 'lapackwrap/_numba',
)

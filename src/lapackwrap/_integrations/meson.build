py.install_sources(
  '__init__.py',
  'dask.py',
  'imports.py',
  'threadpoolctl.py',
  subdir: 'lapackwrap/_integrations',
)

subdir('accelerate')

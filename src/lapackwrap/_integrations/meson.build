py.install_sources(
  '__init__.py',
  'dask.py',
  'dynamo.py',
  'imports.py',
  'threadpoolctl.py',
  subdir: 'lapackwrap/_integrations',
)

subdir('accelerate')
subdir('traced')

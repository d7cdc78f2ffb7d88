py.install_sources(
  '__init__.py',
  'report.py',
  'switch.py',
  subdir: 'lapackwrap/_integrations/accelerate',
)

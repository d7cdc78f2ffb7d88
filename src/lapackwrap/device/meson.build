py.install_sources(
  '__init__.py',
  '_eigen.py',
  '_numba.py',
  '_orthogonal.py',
  '_solver.py',
  '_source.py',
  '_systems.py',
  subdir: 'lapackwrap/device',
)

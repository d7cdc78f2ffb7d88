py.install_sources(
  '__init__.py',
  'call.pyi',
  'contraction.py',
  'driver.pyi',
  'folding.py',
  'plan.py',
  'runtime.pyi',
  'special.pyi',
  subdir: 'lapackwrap/_bridge',
)

foreach name : ['call', 'driver', 'ndarrays', 'operands', 'runtime', 'special']
  py.extension_module(
    name,
    name + '.pyx',
    cython_args: cython_include + ['--module-name', 'lapackwrap._bridge.' + name],
    subdir: 'lapackwrap/_bridge',
    install_rpath: '$ORIGIN/../lib',
    kwargs: private_module,
  )
endforeach

py.install_sources(
  '__init__.py',
  'axes.py',
  'cuda.pyi',
  'dlpack.pyi',
  'dtypes.py',
  'generic.py',
  'libraries/__init__.py',
  'libraries/base.py',
  'libraries/cupy.py',
  'libraries/exported.py',
  'libraries/jax.py',
  'libraries/memory.py',
  'libraries/numpy.py',
  'libraries/protocols.py',
  'libraries/torch.py',
  'ordering.py',
  'room.py',
  'streams.py',
  'view.pyi',
  subdir: 'lapackwrap/_arrays',
  preserve_path: true,
)

foreach name : ['cuda', 'dlpack', 'view']
  py.extension_module(
    name,
    name + '.pyx',
    cython_args: cython_include + ['--module-name', 'lapackwrap._arrays.' + name],
    subdir: 'lapackwrap/_arrays',
    install_rpath: '$ORIGIN/../lib',
    kwargs: private_module,
  )
endforeach

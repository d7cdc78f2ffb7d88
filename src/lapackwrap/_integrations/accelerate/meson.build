py.install_sources(
  '__init__.py',
  '_hooks.pyi',
  'jax.py',
  'jax_lowering.py',
  'jax_primitives.py',
  'numpy.py',
  'report.py',
  'switch.py',
  'torch.py',
  subdir: 'lapackwrap/_integrations/accelerate',
)

py.extension_module(
  '_hooks',
  'hooks/choice.c',
  'hooks/module.c',
  'hooks/numpy_loops.c',
  'hooks/torch_call.c',
  'hooks/torch_kernels.c',
  'hooks/torch_library.c',
  'hooks/torch_operators.c',
  dependencies: [dependency('dl'), cc.find_library('m')],
  subdir: 'lapackwrap/_integrations/accelerate',
  install_rpath: '$ORIGIN/../../lib',
  # PyTorch's exceptions pass through our kernels, which must then release their tensors.
  kwargs: private_module + {'c_args': private_module['c_args'] + ['-fexceptions']},
)

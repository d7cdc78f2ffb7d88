# What generated files depend on, besides their templates.
descriptions = files(
  '../src/core/include/lapackwrap.h.in',
  '../tools/generator/__init__.py',
  '../tools/generator/cython.py',
  '../tools/generator/header.py',
  '../tools/generator/planner.py',
  '../tools/generator/python.py',
  '../tools/generator/shapes.py',
  '../tools/generator/text.py',
  '__init__.py',
  'common.py',
  'composed.py',
  'condition.py',
  'eigen.py',
  'functions.py',
  'lu.py',
  'model.py',
  'orthogonal.py',
  'products.py',
  'steps.py',
  'symmetric.py',
  'systems.py',
)

# Headers are written by configure_file, so that no compiler can look for one before it exists.
generate = [
  import('python').find_installation(),
  '-B',  # leaves no bytecode in the source tree
  files('../tools/generate'),
  '@INPUT0@',
  '@OUTPUT@',
]

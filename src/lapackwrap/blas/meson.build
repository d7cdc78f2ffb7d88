py.install_sources('_contraction.py', subdir: 'lapackwrap/blas')

foreach name : ['__init__.py', '_routines.py']
  source = configure_file(input: [name + '.in', descriptions], output: name, command: generate)
  py.install_sources(source, subdir: 'lapackwrap/blas')
endforeach

py.install_sources('_sparse.py', subdir: 'lapackwrap/lapack')

foreach name : ['__init__.py', '_forms.py', '_results.py', '_routines.py']
  source = configure_file(input: [name + '.in', descriptions], output: name, command: generate)
  py.install_sources(source, subdir: 'lapackwrap/lapack')
endforeach

py.install_sources(
  '__init__.py',
  '__main__.py',
  '_errors.py',
  '_explain.py',
  '_flags.py',
  '_options.py',
  '_paths.py',
  '_threads.py',
  'blas/__init__.py',
  'blas/_routines.py',
  'lapack/__init__.py',
  'lapack/_eigen.py',
  'lapack/_lu.py',
  'lapack/_qr.py',
  'lapack/_reductions.py',
  'lapack/_results.py',
  'lapack/_structured.py',
  'py.typed',
  subdir: 'lapackwrap',
  preserve_path: true,
)

# How the private Cython modules are built.
numpy_include = run_command(py, '-c', 'import numpy; print(numpy.get_include())', check: true)
cython_include = ['-I', meson.current_source_dir() / '..']
private_module = {
  'c_args': [
    '-isystem' + numpy_include.stdout().strip(),
    '-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION',
    '-DNPY_TARGET_VERSION=NPY_2_0_API_VERSION',
    '-DCYTHON_CLINE_IN_TRACEBACK=0',
    '-fno-plt',
  ],
  'include_directories': core_include,
  'link_with': core,
  'override_options': ['optimization=2'],
  'install': true,
}

subdir('_arrays')
subdir('_bridge')
subdir('_integrations')
subdir('device')
subdir('linalg')
subdir('surfaces')

# The Cython surfaces are rendered here, because Cython finds a .pxd by the name of its package.
declarations = custom_target(
  input: render_inputs,
  output: ['__init__.pxd', 'core.pxd', 'single.pxd', 'batched.pxd'],
  command: render,
  depend_files: files('surfaces/__init__.pxd.in', 'surfaces/core.pxd.in', 'surfaces/views.pxd.in'),
  install: true,
  install_dir: package_dir,
  install_tag: 'devel',
)
py.install_sources('core.pyi', 'single.pyi', 'batched.pyi', subdir: 'lapackwrap')
foreach name, template : {'core': 'core', 'single': 'views', 'batched': 'views'}
  source = custom_target(
    input: render_inputs,
    output: name + '.pyx',
    command: render,
    depend_files: files('surfaces' / template + '.pyx.in'),
    depends: declarations,
  )
  py.extension_module(
    name,
    [source, public_headers],
    include_directories: 'surfaces',
    link_with: name == 'core' ? core : [],
    # The bodies only forward their arguments, and there are hundreds of them.
    override_options: ['optimization=1'],
    c_args: cc.get_supported_arguments('-foptimize-sibling-calls', '-fstore-merging', '-fno-plt'),
    install: true,
    install_rpath: name == 'core' ? '$ORIGIN/lib' : '',
    subdir: 'lapackwrap',
  )
endforeach

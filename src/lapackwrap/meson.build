py.install_sources(
  '__init__.py',
  '__main__.py',
  '_errors.py',
  '_explain.py',
  '_info.py',
  '_options.py',
  '_paths.py',
  '_threads.py',
  'py.typed',
  configure_file(input: ['_flags.py.in', descriptions], output: '_flags.py', command: generate),
  subdir: 'lapackwrap',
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
subdir('_numba')
subdir('blas')
subdir('device')
subdir('lapack')
subdir('linalg')

# The Cython surfaces are rendered here, because Cython finds a .pxd by the name of its package.
declarations = []
foreach name : ['__init__.pxd', 'core.pxd', 'single.pxd', 'batched.pxd']
  declarations += custom_target(
    input: ['surfaces' / name + '.in', descriptions],
    output: name,
    command: generate,
    install: true,
    install_dir: package_dir,
    install_tag: 'devel',
  )
endforeach
py.install_sources('core.pyi', 'single.pyi', 'batched.pyi', subdir: 'lapackwrap')
foreach name, template : {'core': 'core', 'single': 'views', 'batched': 'views'}
  source = custom_target(
    input: ['surfaces' / template + '.pyx.in', descriptions],
    output: name + '.pyx',
    command: generate,
    depends: declarations,
  )
  py.extension_module(
    name,
    source,
    include_directories: ['surfaces', core_include],
    link_with: name == 'core' ? core : [],
    # The bodies only forward their arguments, and there are hundreds of them.
    override_options: ['optimization=1'],
    c_args: cc.get_supported_arguments('-foptimize-sibling-calls', '-fstore-merging', '-fno-plt'),
    install: true,
    install_rpath: name == 'core' ? '$ORIGIN/lib' : '',
    subdir: 'lapackwrap',
  )
endforeach

py.install_sources('__init__.py', subdir: 'lapackwrap')

# The Cython surfaces and the capsule's header. They are rendered here, not under surfaces/, because
# Cython finds a module's .pxd by the name of its package.
render = [py, files('surfaces/render.py'), '@INPUT0@', '@OUTPUT@']
render_inputs = files('../core/include/lapackwrap.h', 'surfaces/table.txt')
declarations = custom_target(
  input: render_inputs,
  output: ['__init__.pxd', 'core.pxd', 'single.pxd', 'batched.pxd', 'lapackwrap_capsule.h'],
  command: render,
  depend_files: files(
    'surfaces/__init__.pxd.in',
    'surfaces/core.pxd.in',
    'surfaces/lapackwrap_capsule.h.in',
    'surfaces/views.pxd.in',
  ),
  install: true,
  install_dir: [package_dir, package_dir, package_dir, package_dir, package_dir / 'include'],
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
    [source, declarations[4]],
    include_directories: ['surfaces', '../core/include'],
    link_with: name == 'core' ? core : [],
    # The bodies only forward their arguments, and there are hundreds of them.
    override_options: ['optimization=1'],
    c_args: ['-foptimize-sibling-calls', '-fno-plt'],
    install: true,
    install_rpath: name == 'core' ? '$ORIGIN/lib' : '',
    subdir: 'lapackwrap',
  )
endforeach

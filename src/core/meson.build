include_dir = get_option('python') ? package_dir / 'include' : get_option('includedir')
subdir('include')

core_include = include_directories('.', 'include')
core_args = ['-D_GNU_SOURCE', '-fno-math-errno', '-ffp-contract=off']
if host_machine.system() == 'darwin'
  core_args += ['-D_DARWIN_C_SOURCE', '-D_XOPEN_SOURCE=700']
endif
# GCC would clear and copy structs with string instructions, which are slow to start.
core_args += cc.get_supported_arguments('-mstringop-strategy=libcall')
core_sources = files(
  'api.c',
  'base/array.c',
  'base/call_stack.c',
  'base/context.c',
  'base/error.c',
  'base/fast_paths.c',
  'base/overlap.c',
  'compose/composition.c',
  'compose/condition.c',
  'compose/contraction.c',
  'compose/dot_general.c',
  'compose/forms.c',
  'compose/functions.c',
  'compose/least_squares.c',
  'plan/lower.c',
  'plan/plan.c',
  'plan/shapes.c',
)
foreach name : ['routines.h', 'routines.inc']
  configure_file(input: [name + '.in', descriptions], output: name, command: generate)
endforeach
core_parts = []
core_dependencies = [dependency('threads'), cc.find_library('m', required: false)]
core_link_args = []
core_link_depends = []

subdir('cpu')
subdir('cuda')

# A wheel holds no symbolic links, so there the file itself has the versioned name.
if get_option('python')
  placement = {
    'name_suffix': 'so.0',
    'install_dir': package_dir / 'lib',
    'install_rpath': '$ORIGIN',
  }
else
  placement = {'soversion': '0', 'version': meson.project_version()}
endif

# The core looks for its OpenBLAS in its own folder, in the build tree as when installed.
if bundled_openblas != {}
  library_dir = placement.get('install_dir', get_option('libdir'))
  core_link_depends += fs.copyfile(
    bundled_openblas['library'],
    openblas['library'],
    install: true,
    install_dir: library_dir,
  )
  fs.copyfile(
    bundled_openblas['licence'],
    'LICENSE.openblas.txt',
    install: true,
    install_dir: get_option('python') ? library_dir : get_option('datadir') / 'doc/lapackwrap',
  )
endif

core = shared_library(
  'lapackwrap',
  core_sources,
  c_args: core_args,
  include_directories: core_include,
  dependencies: core_dependencies,
  link_with: core_parts,
  link_args: core_link_args,
  link_depends: core_link_depends,
  gnu_symbol_visibility: 'hidden',
  install: true,
  kwargs: placement,
)

lapackwrap_dep = declare_dependency(link_with: core, include_directories: 'include')

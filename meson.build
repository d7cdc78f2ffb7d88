project(
  'lapackwrap',
  'c',
  version: '0.1.0',
  meson_version: '>=1.4',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'],
)

cc = meson.get_compiler('c')
fs = import('fs')

if get_option('python')
  add_languages('cython', native: false)
  py = import('python').find_installation(pure: false)
  package_dir = py.get_install_dir() / 'lapackwrap'
endif

subdir('spec')
subdir('src/core')

if get_option('python')
  subdir('src/lapackwrap')
else
  meson.override_dependency('lapackwrap', lapackwrap_dep)
  import('pkgconfig').generate(core, description: 'Batched dense linear algebra')
  if not meson.is_subproject()
    subdir('tests/c')
  endif
endif

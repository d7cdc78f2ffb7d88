project(
  'lapackwrap',
  'c',
  version: '0.1.0',
  meson_version: '>=1.4',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'],
)

cc = meson.get_compiler('c')
fs = import('fs')

if cc.get_id() == 'clang'
  # Rows of tables leave out their last zeros, and a mask is a vector in one build and a bool in another.
  add_project_arguments(
    cc.get_supported_arguments('-Wno-missing-field-initializers', '-Wno-bitwise-instead-of-logical'),
    language: 'c',
  )
endif

if get_option('python')
  add_languages('cython', native: false)
  add_project_arguments('-Xfreethreading_compatible=True', language: 'cython')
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

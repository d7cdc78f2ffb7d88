core_sources += files(
  'bindings.c',
  'cache.c',
  'compiler.c',
  'copy.c',
  'device.c',
  'driver.c',
  'library.c',
  'program.c',
  'run.c',
)
core_dependencies += dependency('dl')

# What NVRTC compiles at run time, and all that it includes.
gpu_sources = files(
  '../half.h',
  '../include/lapackwrap.h',
  '../kernels/options.h',
  'batch/copy.cu',
  'batch/copy.h',
  'batch/element.cuh',
)

subdir('vendor')

core_sources += custom_target(
  output: 'gpu_sources.c',
  input: gpu_sources,
  command: [
    import('python').find_installation(),
    files('embed.py'),
    '@OUTPUT@',
    meson.current_source_dir() / '..',
    '@INPUT@',
  ],
)

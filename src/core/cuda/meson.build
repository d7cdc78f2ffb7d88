core_sources += files(
  'bindings.c',
  'cache.c',
  'compiler.c',
  'copy.c',
  'design.c',
  'device.c',
  'driver.c',
  'fingerprint.c',
  'kernels.c',
  'library.c',
  'program.c',
  'run.c',
  'search.c',
)
core_dependencies += dependency('dl')

# The algorithms for any team of GPU threads.
team_sources = files(
  '../kernels/balance.h',
  '../kernels/cholesky.h',
  '../kernels/eigen.h',
  '../kernels/householder.h',
  '../kernels/jacobi.h',
  '../kernels/kernels.h',
  '../kernels/loops.h',
  '../kernels/lu.h',
  '../kernels/matrix.h',
  '../kernels/options.h',
  '../kernels/product.h',
  '../kernels/qr.h',
  '../kernels/reductions.h',
  '../kernels/rotations.h',
  '../kernels/scalar.h',
  '../kernels/scaling.h',
  '../kernels/singular.h',
  '../kernels/spectrum.h',
  '../kernels/svd.h',
  '../kernels/triangular.h',
  '../kernels/tridiagonal.h',
  'team/algorithms.cuh',
  'team/estimates.cuh',
  'team/teams.cuh',
  'team/vocabulary.cuh',
)

# What NVRTC compiles at run time, and all that it includes.
gpu_sources = team_sources + files(
  '../half.h',
  '../primitives.h',
  'batch/batch.cu',
  'batch/batch.h',
  'batch/copy.cu',
  'batch/copy.h',
  'batch/design.cuh',
  'batch/element.cuh',
  'batch/rows.cuh',
  'batch/search.cu',
  'batch/search.h',
  'batch/stages.cuh',
  'batch/staging.cuh',
  'batch/sweep.cuh',
  'batch/tier.h',
)

subdir('device')
subdir('vendor')

core_sources += custom_target(
  output: 'gpu_sources.c',
  input: [public_header, gpu_sources],
  command: [
    import('python').find_installation(),
    files('embed.py'),
    '@OUTPUT@',
    meson.current_source_dir() / '..',
    '@INPUT@',
  ],
)

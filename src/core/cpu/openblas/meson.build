# OpenBLAS is opened at run time (see library/library.c), so the build only has to know where and what it is.
if get_option('openblas') == 'bundled'
  locator = get_option('python') ? py : import('python').find_installation('python3')
  located = run_command(locator, files('library/locate.py'), check: false)
  if located.returncode() != 0
    error(located.stderr().strip())
  endif
  located = located.stdout().strip().split('\n')
  bundled_openblas = {'library': located[0], 'licence': located[1]}
  # threadpoolctl would know it by its own name, and start workers in it behind the gate, with the
  # caller's flush-to-zero mode and however few CPUs there are.
  openblas = {'library': 'private_openblas.so', 'prefix': 'scipy_', 'suffix': '64_', 'bits': 64}
else
  system = dependency(get_option('openblas'), method: 'pkg-config')
  is_wide = cc.has_header_symbol('openblas_config.h', 'OPENBLAS_USE64BITINT', dependencies: system)
  library = system.get_variable('libdir') / 'lib@0@.so.0'.format(get_option('openblas'))
  if not fs.is_file(library)
    error('pkg-config knows @0@, but there is no @1@'.format(get_option('openblas'), library))
  endif
  bundled_openblas = {}
  openblas = {
    'library': library,
    'prefix': '',
    'suffix': cc.has_function('dgetrf_', dependencies: system) ? '' : '64_',
    'bits': is_wide ? 64 : 32,
  }
endif

core_args += [
  '-DOB_IS_BUNDLED=@0@'.format(get_option('openblas') == 'bundled' ? 1 : 0),
  '-DOB_LIBRARY="@0@"'.format(openblas['library']),
  '-DOB_SYMBOL_PREFIX="@0@"'.format(openblas['prefix']),
  '-DOB_SYMBOL_SUFFIX="@0@"'.format(openblas['suffix']),
  '-DOB_INTEGER_BITS=@0@'.format(openblas['bits']),
]
core_dependencies += dependency('dl')
core_sources += files(
  'driver.c',
  'engine.c',
  'judgement.c',
  'refinement.c',
  'work.c',
  'adapters/band.c',
  'adapters/condition.c',
  'adapters/indefinite.c',
  'adapters/lu.c',
  'adapters/product.c',
  'adapters/qr.c',
  'adapters/semidefinite.c',
  'adapters/triangular.c',
  'adapters/tridiagonal.c',
  'adapters/spectra/few_pairs.c',
  'adapters/spectra/general.c',
  'adapters/spectra/graded.c',
  'adapters/spectra/hessenberg.c',
  'adapters/spectra/schur.c',
  'adapters/spectra/svd.c',
  'adapters/spectra/symmetric.c',
  'blocks/arithmetic.c',
  'blocks/blas.c',
  'blocks/block.c',
  'reflectors.c',
  'blocks/scaling.c',
  'blocks/wide.c',
  'library/gate.c',
  'library/headroom.c',
  'library/library.c',
  'library/schedule.c',
)

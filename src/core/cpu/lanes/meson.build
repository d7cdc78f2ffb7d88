tuned = get_option('tuned')
is_x86 = host_machine.cpu_family() == 'x86_64'

# name: [vector bytes (0 for one lane), compiler flags, whether it has fixed sizes]
# Few x86 machines lack AVX2, so unrolling for them is not worth its compile time.
builds = {
  'baseline': [16, [], not is_x86],
  'baseline_one': [0, [], not is_x86],
}
if is_x86 and get_option('avx')
  # GCC would copy a matrix argument in wider pieces than it has just stored, and wait for those.
  avx2 = ['-mavx2', '-mfma'] + cc.get_supported_arguments('-mtune-ctrl=^sse_unaligned_load_optimal')
  builds += {'avx2': [32, avx2, true], 'avx2_one': [0, avx2, true]}
  core_args += '-DLW_HAS_AVX2'
  if tuned
    builds += {'avx512': [64, avx2 + ['-mavx512dq', '-mavx512vl'], true]}
    core_args += '-DLW_HAS_AVX512'
  endif
endif

# letter: [bits, is complex]
dtypes = {'s': [32, 0], 'd': [64, 0], 'c': [32, 1], 'z': [64, 1]}

foreach name, build : builds
  has_fixed_sizes = tuned and build[2]
  foreach letter, dtype : dtypes
    core_parts += static_library(
      f'@name@_@letter@',
      'any_size.c',
      has_fixed_sizes ? '../fast/unrolled.c' : [],
      has_fixed_sizes and build[0] > 0 and dtype[1] == 0 ? '../fast/unrolled_geev.c' : [],
      '../fast/products/row_tiles.c',
      dtype[1] == 0 ? '../fast/products/row_sums.c' : [],
      c_args: [
        '-fno-math-errno',
        '-fno-trapping-math',
        '-ffp-contract=off',
        # The kernels are vectorised and unrolled by hand already, and GCC 12 crashes at -O1.
        get_option('optimization') in ['0', 'g'] ? [] : ['-O2', '-fno-tree-vectorize'],
        build[1],
        f'-DLW_BUILD=@name@_@letter@',
        '-DLW_VECTOR_BYTES=@0@'.format(build[0]),
        '-DLW_BITS=@0@'.format(dtype[0]),
        '-DLW_COMPLEX=@0@'.format(dtype[1]),
        '-DLW_HAS_FIXED_SIZES=@0@'.format(has_fixed_sizes.to_int()),
      ],
      include_directories: core_include,
      gnu_symbol_visibility: 'hidden',
    )
  endforeach
endforeach

core_sources += files('columns.c', 'dispatch.c', 'engine.c', 'ported.c')

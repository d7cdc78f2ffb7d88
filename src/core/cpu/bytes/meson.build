byte_builds = {'baseline': []}
if is_x86 and get_option('avx')
  byte_builds += {
    'avx2': ['-mavx2'],
    'avx_vnni': ['-mavxvnni'],
    'avx512_vnni': ['-mavx512vnni', '-mavx512dq', '-mavx512vl'],
  }
elif host_machine.cpu_family() == 'aarch64' and host_machine.system() == 'linux'
  byte_builds += {'dotprod': ['-march=armv8.2-a+dotprod']}
  core_args += '-DLW_HAS_DOTPROD'
endif

foreach name, flags : byte_builds
  core_parts += static_library(
    f'@name@_bytes',
    'tiles.c',
    name == 'avx2' ? 'tiny.c' : [],
    c_args: [flags, f'-DLW_BUILD=lw_@name@_bytes'],
    include_directories: core_include,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

core_sources += files('engine.c')

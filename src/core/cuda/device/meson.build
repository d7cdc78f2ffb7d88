# lapackwrap_device.cuh, and beside it the kernels that it is built on.
install_data('../../include/lapackwrap_device.cuh', install_dir: include_dir)

detail_sources = team_sources + files('arrays.cuh', 'call.cuh', 'execution.cuh', 'routines.cuh')
detail_names = []
foreach source : detail_sources
  detail_names += fs.name(source)
endforeach

custom_target(
  'lapackwrap_detail',
  input: detail_sources,
  output: detail_names,
  command: [import('python').find_installation(), files('export.py'), '@OUTDIR@', '@INPUT@'],
  install: true,
  install_dir: include_dir / 'lapackwrap_detail',
  install_tag: 'devel',
)

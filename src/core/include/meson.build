# An editable install leaves files where they were built, so these two must be together here too.
as_header = {'command': generate, 'install': true, 'install_dir': include_dir, 'install_tag': 'devel'}
public_header = configure_file(
  input: ['lapackwrap.h.in', descriptions],
  output: 'lapackwrap.h',
  kwargs: as_header,
)
if get_option('python')
  configure_file(
    input: ['lapackwrap_capsule.h.in', descriptions],
    output: 'lapackwrap_capsule.h',
    kwargs: as_header,
  )
endif

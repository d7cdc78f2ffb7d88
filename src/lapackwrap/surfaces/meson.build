header = files('../../core/include/lapackwrap.h')
render_inputs = [header, files('table.txt')]
render = [py, files('render.py'), '@INPUT0@', '@OUTPUT@']

# An editable install leaves files where they were built, so the headers must be together here too.
in_include = {'install': true, 'install_dir': package_dir / 'include', 'install_tag': 'devel'}
public_headers = [
  fs.copyfile(header[0], kwargs: in_include),
  custom_target(
    input: render_inputs,
    output: 'lapackwrap_capsule.h',
    command: render,
    depend_files: files('lapackwrap_capsule.h.in'),
    kwargs: in_include,
  ),
]

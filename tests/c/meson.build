# Built only by `meson test`; tools/check-core runs them under sanitizers and for aarch64.
test_program = {
  'dependencies': [lapackwrap_dep, cc.find_library('m', required: false)],
  'c_args': cc.get_supported_arguments('-fcx-limited-range'),
  'build_by_default': false,
}
residuals = executable('residuals', 'checks.c', 'residuals.c', 'support.c', 'trial.c', kwargs: test_program)
fuzz = executable('fuzz', 'fuzz.c', 'signatures.c', 'support.c', kwargs: test_program)

foreach path : ['auto', 'vendor', 'kernel']
  test(path, residuals, args: path, timeout: 900)
endforeach
test('fuzz', fuzz, args: ['0', '200000'], timeout: 900)
test('dot_general', executable('dot_general', 'dot_general.c', kwargs: test_program))

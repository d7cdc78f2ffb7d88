project('line_fit', 'c', default_options: ['c_std=c11', 'buildtype=release'])

# An installed lapackwrap if pkg-config knows one, or else the checkout at subprojects/lapackwrap.
lapackwrap = dependency('lapackwrap', allow_fallback: true)

executable('main', 'main.c', dependencies: lapackwrap)

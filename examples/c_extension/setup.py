from setuptools import Extension, setup

import lapackwrap

spectra = Extension("spectra", ["spectra.c"], include_dirs=[lapackwrap.get_include()])

setup(name="spectra", ext_modules=[spectra])

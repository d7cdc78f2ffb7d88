from Cython.Build import cythonize
from setuptools import Extension, setup

# OpenMP is for this module's prange; lapackwrap needs no setting at all.
als = Extension("als", ["als.pyx"], extra_compile_args=["-fopenmp"], extra_link_args=["-fopenmp"])

setup(name="als", ext_modules=cythonize([als], language_level=3))

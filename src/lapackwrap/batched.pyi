# Python sees nothing here: the module is for Cython code, which reads batched.pxd.

/* The functions that Python sees, which `_hooks.pyi` describes. */
#pragma once

#include "choice.h"

PyObject *hook_numpy(PyObject *module, PyObject *arguments);
PyObject *unhook_numpy(PyObject *module, PyObject *nothing);
PyObject *numpy_calls(PyObject *module, PyObject *nothing);

PyObject *hook_torch(PyObject *module, PyObject *arguments);
PyObject *unhook_torch(PyObject *module, PyObject *nothing);
PyObject *torch_calls(PyObject *module, PyObject *nothing);

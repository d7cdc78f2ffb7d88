#include "module.h"

static PyMethodDef functions[] = {
    {"hook_numpy", hook_numpy, METH_VARARGS, NULL},
    {"unhook_numpy", unhook_numpy, METH_NOARGS, NULL},
    {"numpy_calls", numpy_calls, METH_NOARGS, NULL},
    {"hook_torch", hook_torch, METH_VARARGS, NULL},
    {"unhook_torch", unhook_torch, METH_NOARGS, NULL},
    {"torch_calls", torch_calls, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

/* The counts are atomic, and switch.py holds a lock while it sets or removes hooks. */
static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_hooks", .m_methods = functions,
                             .m_slots = slots};

PyMODINIT_FUNC PyInit__hooks(void) { return PyModuleDef_Init(&module); }

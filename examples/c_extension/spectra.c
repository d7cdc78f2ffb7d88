/* An extension module that reaches lapackwrap through its capsule. */
#include <lapackwrap_capsule.h>
#include <string.h>

static const lw_api *lw;

/* Takes a float64 buffer with any strides. On success the caller releases it. */
static int take_buffer(PyObject *object, int access, Py_buffer *buffer, lw_array *array) {
    if (PyObject_GetBuffer(object, buffer, access) < 0) return -1;
    if (strcmp(buffer->format, "d") != 0 || buffer->ndim > LW_MAX_DIMS) {
        PyBuffer_Release(buffer);
        PyErr_Format(PyExc_TypeError, "expected float64 and at most %d axes", LW_MAX_DIMS);
        return -1;
    }
    *array = lw_element(buffer->buf, LW_FLOAT64);
    array->ndim = buffer->ndim;
    for (int axis = 0; axis < buffer->ndim; axis++) {
        array->shape[axis] = buffer->shape[axis];
        array->strides[axis] = buffer->strides[axis];
    }
    return 0;
}

static PyObject *eigenvalues(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *matrices, *out;
    Py_buffer a_buffer, w_buffer;
    lw_array a, w;
    if (!PyArg_ParseTuple(args, "OO", &matrices, &out)) return NULL;
    if (take_buffer(matrices, PyBUF_RECORDS_RO, &a_buffer, &a) < 0) return NULL;
    if (take_buffer(out, PyBUF_RECORDS, &w_buffer, &w) < 0) {
        PyBuffer_Release(&a_buffer);
        return NULL;
    }

    PyThreadState *thread = PyEval_SaveThread();
    int status = lw->syevd(NULL, &a, &w, NULL, NULL, 0);
    PyEval_RestoreThread(thread);

    PyBuffer_Release(&a_buffer);
    PyBuffer_Release(&w_buffer);
    if (status < 0) return PyErr_Format(PyExc_ValueError, "%s", lw->last_error());
    return PyBool_FromLong(status == 0);
}

static PyMethodDef methods[] = {
    {"eigenvalues", eigenvalues, METH_VARARGS,
     "eigenvalues(a, out): of symmetric (..., n, n) into (..., n). False if a matrix failed."},
    {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "spectra", .m_methods = methods};

PyMODINIT_FUNC PyInit_spectra(void) {
    lw = lw_import_api();
    return lw ? PyModule_Create(&definition) : NULL;
}

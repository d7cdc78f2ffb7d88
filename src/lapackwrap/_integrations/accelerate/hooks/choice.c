#include "choice.h"

static const char *const reasons[VERDICT_COUNT] = {
    [TAKEN] = "",
    [NO_GAIN] = "no gain at this size",
    [UNSUITED] = "type, shape or option",
    [FAILED] = "singular or not finite",
    [WOULD_REORDER] = "eigenvalues would change order",
    [CAPTURING] = "in a CUDA graph",
};

/* A key is a set bit, which no free slot has, and then the rows, the columns and the verdict. */
#define LENGTH_BITS 28
#define VERDICT_BITS 4
#define MOST_PROBES 16

static uint64_t field(uint64_t key, int shift, int bits) {
    return key >> shift & ((UINT64_C(1) << bits) - 1);
}

static _Atomic uint64_t *counter(tally *calls, uint64_t rows, uint64_t cols, verdict outcome) {
    if ((rows | cols) >> LENGTH_BITS) return &calls->of_other_sizes[outcome];
    uint64_t key = ((UINT64_C(1) << LENGTH_BITS | rows) << LENGTH_BITS | cols) << VERDICT_BITS;
    key |= outcome;
    uint64_t start = key * UINT64_C(0x9e3779b97f4a7c15) >> 48;
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        int slot = (int)((start + probe) % TALLY_SLOTS);
        uint64_t found = calls->keys[slot];
        if (!found && atomic_compare_exchange_strong(&calls->keys[slot], &found, key)) found = key;
        if (found == key) return &calls->counts[slot];
    }
    return &calls->of_other_sizes[outcome];
}

void count_call(tally *calls, int64_t rows, int64_t cols, verdict outcome) {
    ++*counter(calls, (uint64_t)rows, (uint64_t)cols, outcome);
}

static int append(PyObject *list, const char *name, PyObject *size, int outcome, uint64_t count) {
    PyObject *row = Py_BuildValue("sNsK", name, size, reasons[outcome], (unsigned long long)count);
    int status = row ? PyList_Append(list, row) : -1;
    Py_XDECREF(row);
    return status;
}

int list_calls(tally *calls, const char *name, PyObject *list) {
    for (int slot = 0; slot < TALLY_SLOTS; slot++) {
        uint64_t count = calls->counts[slot], key = calls->keys[slot];
        if (!count) continue;
        int rows = (int)field(key, VERDICT_BITS + LENGTH_BITS, LENGTH_BITS);
        int cols = (int)field(key, VERDICT_BITS, LENGTH_BITS);
        int outcome = (int)field(key, 0, VERDICT_BITS);
        if (append(list, name, Py_BuildValue("ii", rows, cols), outcome, count) < 0) return -1;
    }
    for (int outcome = 0; outcome < VERDICT_COUNT; outcome++) {
        uint64_t count = calls->of_other_sizes[outcome];
        if (count && append(list, name, PyTuple_New(0), outcome, count) < 0) return -1;
    }
    return 0;
}

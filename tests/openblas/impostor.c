/* Exports names of OpenBLAS that its own routines call. */
#include <stdlib.h>

void scipy_dgemm_64_(void) { abort(); }
void scipy_dgebrd_64_(void) { abort(); }

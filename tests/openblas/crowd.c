/* Stands in for a routine that each Householder reflector calls, to hold threads inside OpenBLAS.
 */
#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

atomic_int inside, is_released;

double scipy_dlapy2_64_(const double *x, const double *y) {
    inside++;
    while (!is_released)
        usleep(10000);
    inside--;
    return hypot(*x, *y);
}

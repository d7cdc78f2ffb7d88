/* Prints the results that the planner expects of a routine of test_formulas.py, or its complaint.
 *
 * Usage: describe ROUTINE ROWS COLUMNS INTEGER INTEGER */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan/routine.h"
#include "rows.inc"

int main(int count, char **words) {
    if (count != 6) return 2;
    const lw_routine *routine =
        strcmp(words[1], "banded") ? &lw_ranged_routine : &lw_banded_routine;
    lw_parameters parameters = {.integers = {atoll(words[4]), atoll(words[5])}};
    static double unread[2];
    lw_array a = lw_matrix(unread, LW_COMPLEX128, atoll(words[2]), atoll(words[3]));
    lw_array b = lw_matrix(unread, LW_COMPLEX128, a.shape[1], 2);
    const lw_array *inputs[] = {&a, &b};
    lw_array results[LW_MAX_OPERANDS];
    if (lw_private_describe_results(routine, inputs, results, 0, &parameters))
        return puts(lw_last_error()) < 0;

    for (int i = routine->input_count; i < routine->operand_count; i++) {
        const lw_array *result = &results[i - routine->input_count];
        printf("%s has %" PRId64 " bytes by", routine->operands[i].name,
               lw_itemsize(result->dtype));
        for (int axis = 0; axis < result->ndim; axis++)
            printf(" %" PRId64, result->shape[axis]);
        puts("");
    }
}

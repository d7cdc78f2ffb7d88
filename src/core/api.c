/* The way in, for the public functions and for our own bindings. */
#include <string.h>

#include "base/array.h"
#include "base/context.h"
#include "base/shelter.h"
#include "cpu/fast/unplanned.h"
#include "plan/routine.h"
#include "routines.h"

typedef struct arguments {
    const lw_routine *routine;
    lw_context *context;
    const lw_array *const *operands;
    const lw_parameters *parameters;
    uint32_t flags;
    uint32_t forbidden; /* flags that the routine takes, but not from this caller */
} arguments;

static int plan_and_run(void *argument) {
    const arguments *given = argument;
    const lw_routine *routine = given->routine;
    if (given->flags & given->forbidden)
        return lw_check_flags(routine->name, given->flags, routine->flags & ~given->forbidden);
    return lw_plan_and_run(routine, given->context, given->operands, given->parameters,
                           given->flags);
}

static inline __attribute__((always_inline)) int
call(const lw_routine *routine, lw_context *context, const lw_array *const *operands,
     const lw_parameters *parameters, uint32_t flags, uint32_t forbidden) {
    int status;
    if ((routine->traits & LW_SKIPS_PLANNER) && (!context || context->device == LW_CPU) &&
        lw_skip_planner(routine, operands, flags, &status)) {
        if (context) lw_record_plan(context, LW_KERNEL, 1, 0);
        return status;
    }
    return lw_run_sheltered(routine->name, context, plan_and_run,
                            &(arguments){routine, context, operands, parameters, flags, forbidden});
}

#include "routines.inc"

int lw_private_call(const lw_routine *routine, lw_context *context, const lw_array *const *operands,
                    const lw_parameters *parameters, uint32_t flags) {
    return call(routine, context, operands, parameters, flags, 0);
}

const lw_routine *lw_private_routine(const char *name) {
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        if (strcmp(routines[i]->name, name) == 0) return routines[i];
    return NULL;
}

uint32_t lw_private_suspend_flushing(void) { return lw_suspend_flushing(); }

void lw_private_resume_flushing(uint32_t suspended) { lw_resume_flushing(suspended); }

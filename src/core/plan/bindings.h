/* Entry points for this package's own bindings, which drive every routine through one path.
 * They are not installed and may change in any release. */
#pragma once

#include "problem.h"

typedef struct lw_routine lw_routine;

/* By its name without "lw_"; null if there is none. dot_general and csrlsvqr have none. */
LW_API const lw_routine *lw_private_routine(const char *name);

/* `operands` are in the order of the public function, with null for those absent.
 * `parameters` may be null for the defaults. */
LW_API int lw_private_call(const lw_routine *routine, lw_context *context,
                           const lw_array *const *operands, const lw_parameters *parameters,
                           uint32_t flags);

/* Checks the inputs' types and shapes, and describes every result, info included, as a C-ordered
 * array on their device with null data. `inputs` and `results` are in the public order. */
LW_API int lw_private_describe_results(const lw_routine *routine, const lw_array *const *inputs,
                                       lw_array *results, uint32_t flags,
                                       const lw_parameters *parameters);

/* Between these two the thread does not flush subnormals to zero, as within a routine. */
LW_API uint32_t lw_private_suspend_flushing(void);
LW_API void lw_private_resume_flushing(uint32_t suspended);

/* What sets the count of lw_get_num_threads, in words. */
LW_API const char *lw_private_thread_reason(void);

/* "baseline", "avx2", "avx512" or "neon". */
LW_API const char *lw_private_instruction_set(void);

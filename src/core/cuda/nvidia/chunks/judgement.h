/* The launches of judgement.cu. All the stacks are workspace. */
#pragma once

#include "transfer.h"

/* See lw_review, whose `work` and `probe` this provides. */
void lw_clear_lost_pivot(lw_chunk *chunk, lw_review review);

/* Balances the rows of a square matrix that are in unlike units, and returns how. */
lw_balancing lw_balance_rows(lw_chunk *chunk, lw_stack a);

void lw_find_graded(lw_chunk *chunk, lw_grading grading);

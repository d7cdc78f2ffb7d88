/* The `lower` functions of the routine table. */
#pragma once

#include "problem.h"

typedef int lw_lowering(lw_problem *problem);

lw_lowering lw_lower_getrf, lw_lower_given_lu, lw_lower_hermitian, lw_lower_trtrs, lw_lower_trsm;
lw_lowering lw_lower_geqp3, lw_lower_orgqr, lw_lower_ormqr, lw_lower_ormlq, lw_lower_qr;
lw_lowering lw_lower_gels, lw_lower_gelsd, lw_lower_gesdd, lw_lower_gesvd;
lw_lowering lw_lower_eigen, lw_lower_tridiagonal, lw_lower_hessenberg;
lw_lowering lw_lower_dot, lw_lower_ger, lw_lower_gemm, lw_lower_syrk, lw_lower_herk;

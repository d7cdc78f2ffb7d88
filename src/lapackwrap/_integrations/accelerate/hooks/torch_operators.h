/* The operators of PyTorch that we replace. Its other functions and its derivatives call these. */
#pragma once

#include "torch_call.h"

/* Parts of C++ names, for the arguments of an operator's own entry point. */
#define TENSOR "RKNS_6TensorE"
#define AGAIN "S3_" /* another tensor */
#define TEXT "St17basic_string_viewIcSt11char_traitsIcEE"

/* The operator, the name that users know, the kinds of its arguments, their C++ names, and its
 * reach on the CPU and on a GPU. */
/* clang-format off */
#define OPERATORS(X) \
    X(bmm,                     "bmm",                     "TT",    TENSOR AGAIN,                    {16, 32}, { 16, 19}) \
    X(linalg_solve_triangular, "linalg.solve_triangular", "TTbbb", TENSOR AGAIN "bbb",              {16, 32}, { 64, 14}) \
    X(linalg_cholesky_ex,      "linalg.cholesky",         "Tbb",   TENSOR "bb",                     {16, 64}, {128, 21}) \
    X(_cholesky_solve_helper,  "cholesky_solve",          "TTb",   TENSOR AGAIN "b",                {16, 32}, { 32, 14}) \
    X(linalg_lu_factor_ex,     "linalg.lu_factor",        "Tbb",   TENSOR "bb",                     { 0, 32}, { 64, 23}) \
    X(linalg_lu_solve,         "linalg.lu_solve",         "TTTbb", TENSOR AGAIN AGAIN "bb",         {16, 32}, { 32, 18}) \
    X(_linalg_solve_ex,        "linalg.solve",            "TTbb",  TENSOR AGAIN "bb",               {16, 32}, { 64, 20}) \
    X(linalg_inv_ex,           "linalg.inv",              "Tb",    TENSOR "b",                      {16, 64}, {128, 18}) \
    X(_linalg_det,             "linalg.det",              "T",     TENSOR,                          {16, 16}, { 64, 20}) \
    X(_linalg_slogdet,         "linalg.slogdet",          "T",     TENSOR,                          {16, 16}, { 64, 20}) \
    X(linalg_qr,               "linalg.qr",               "Ts",    TENSOR TEXT,                     {16, 64}, {128,  0}) \
    X(_linalg_eigh,            "linalg.eigh",             "Tsb",   TENSOR TEXT "b",                 {24, 64}, {256,  0}) \
    X(_linalg_svd,             "linalg.svd",              "Tbb?",  TENSOR "bbSt8optionalI" TEXT "E", {24, 64}, {256,  0}) \
    X(linalg_matrix_exp,       "linalg.matrix_exp",       "T",     TENSOR,                          {16, 32}, { 32,  0})
/* clang-format on */

#define DECLARE(name, ...) void take_##name(call *c);
OPERATORS(DECLARE)
#undef DECLARE

/* The small-matrix algorithms, written once for every target.
 *
 * On the CPU a value is a SIMD vector with one matrix in each lane, so data never decides a branch:
 * `pick` chooses per lane, and `any` only skips work that would change no lane. On a GPU a value is
 * one number, and a team of threads shares a matrix: EACH deals a loop out to them, and everything
 * else is computed by all. Every function expects the team to be in step, and leaves it so.
 *
 * This is C that is also valid inside a C++ class. It has no include guard, since a target includes
 * it once for each type, after defining:
 *
 *   LW_COMPLEX             0 or 1
 *   LW_INLINE, LW_FUNCTION qualifiers of functions that must, and that may, be inlined
 *   LW_UNROLL              a pragma that unrolls a loop fully if IN_REGISTERS, else nothing
 *   LW_UNROLL_INNER        the same, but it may unroll other loops in part
 *   LW_UNROLL_TILE         one that always does
 *   LW_KEEP_ROLLED         one that forbids it
 *
 *   number                 float or double
 *   real, integer, mask    a number, an int and a truth value in each lane, with C's operators
 *   extent                 a signed index
 *
 *   LANES
 *   IN_REGISTERS           sizes are constants, and no index may depend on data
 *   HAS_TEAMS              team_size() may exceed 1; unlike that, it spares compiling dead code
 *   BLOCK                  columns eliminated together
 *   TILE_ROWS, TILE_COLS   the register tile of a product
 *   STRIP                  rows or columns that one thread transforms together: 1 or 4
 *
 *   splat(number), splat_integer(extent), to_real(integer), to_integer(real)
 *   pick_real(mask, a, b), pick_integer(mask, a, b), inverted(mask), any(mask)
 *   lane_of(integer, lane), only_lane(lane), lowest_lane(integer), highest_lane(integer)
 *   set_real_lane(real *, lane, value)
 *   fused(a, b, c), absolute(x), with_sign_of(x, sign), square_root(x),
 *   logarithm(x)           for 0, or an x that is far from the ends of the type
 *   exponential(x), sine(x), cosine(x), raised(x, power), angle_of(x, y)
 *   larger(a, b) and smaller(a, b), which may return either if one is NaN
 *   inverse_root(x)        for a normal x
 *   exponent_of(x)         the unbiased exponent field of x >= 0
 *   power_of_two(integer)  for a normal exponent
 *
 *   team_rank(), team_size(), team_sync()
 *   team_sum(real), team_max(real)      the same bits for every thread
 *   team_argmax(real *, integer *)      the largest size, or -1, with the lowest index that has it
 *   team_broadcast(extent)              the value of rank 0
 */

/* clang-format off */
#include "common/scalar.h"
#include "common/matrix.h"
#include "common/scaling.h"
#include "common/product.h"
#include "common/triangular.h"
#include "common/singular.h"
#include "common/hidden.h"
#include "common/sinkhorn.h"
#include "common/balance.h"
#include "common/determinant.h"
#include "cholesky.h"
#include "lu.h"
#include "tridiagonal.h"
#include "narrow_band.h"
#include "band.h"
#include "symmetric/lines.h"
#include "refinement.h"
#include "symmetric/pairs.h"
#include "symmetric/indefinite.h"
#include "symmetric/semidefinite.h"
#include "condition.h"
#include "common/householder.h"
#include "qr.h"
#include "reductions.h"
#include "common/rotations.h"
#include "common/spectrum.h"
#include "common/jacobi.h"
#include "eigen.h"
#include "svd.h"
#include "schur/points.h"
#include "schur/permutations.h"
#include "schur/balancing.h"
#include "schur/blocks.h"
#include "schur/francis.h"
#include "schur/reorder.h"
#include "schur/form.h"
#include "schur/eigenvectors.h"
#include "schur/general.h"
#include "steps.h"
#include "functions/shared.h"
#include "functions/exponential.h"
#include "functions/hermitian.h"
#include "functions/polar.h"
#include "functions/triangular_functions.h"
#include "functions/schur_functions.h"
#include "functions/ends.h"
/* clang-format on */

// Finds the energies of particles hopping on rings, with scratch memory from a C++ memory resource
// and then from a vector.
#include <lapackwrap.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <iostream>
#include <memory>
#include <memory_resource>
#include <stdexcept>
#include <vector>

namespace {

constexpr int rings = 20, sites = 48;

using Context = std::unique_ptr<lw_context, decltype(&lw_context_destroy)>;

void require(int status) {
    if (status != 0) throw std::runtime_error(status < 0 ? lw_last_error() : "a matrix failed");
}

struct Pool {
    std::pmr::unsynchronized_pool_resource resource;
    std::size_t total = 0;

    // An exception must not cross the C interface: null reports the failure.
    static void *allocate(void *user, std::size_t bytes) noexcept try {
        auto &pool = *static_cast<Pool *>(user);
        pool.total += bytes;
        return pool.resource.allocate(bytes);
    } catch (const std::bad_alloc &) {
        return nullptr;
    }

    static void release(void *user, void *memory, std::size_t bytes) noexcept {
        static_cast<Pool *>(user)->resource.deallocate(memory, bytes);
    }
};

// The phase that a magnetic field adds to each hop.
double phase(int ring) { return 0.002 * ring; }

// The worst error of the lowest energy, which is known to be -2 cos(phase).
double solve(lw_context *context, std::uint32_t flags) {
    std::vector<std::complex<double>> hamiltonians(rings * sites * sites);
    for (int ring = 0; ring < rings; ring++)
        for (int from = 0; from < sites; from++) {
            int to = (from + 1) % sites;
            auto hop = -std::polar(1.0, phase(ring));
            hamiltonians[(ring * sites + to) * sites + from] = hop;
            hamiltonians[(ring * sites + from) * sites + to] = std::conj(hop);
        }

    std::vector<double> energies(rings * sites);
    lw_array a = lw_matrices(hamiltonians.data(), LW_COMPLEX128, rings, sites, sites);
    lw_array w = lw_matrix(energies.data(), LW_FLOAT64, rings, sites);
    require(lw_syevd(context, &a, &w, nullptr, nullptr, flags));

    double worst = 0;
    for (int ring = 0; ring < rings; ring++)
        worst = std::max(worst, std::abs(energies[ring * sites] + 2 * std::cos(phase(ring))));
    return worst;
}

} // namespace

int main() {
    Pool pool;
    Context context(lw_context_create(), lw_context_destroy);
    if (!context) throw std::bad_alloc();

    require(lw_context_set_allocator(context.get(), Pool::allocate, Pool::release, &pool));
    std::cout << "error with an allocator: " << solve(context.get(), 0) << '\n';
    std::cout << "bytes allocated with an allocator: " << pool.total << '\n';

    pool.total = 0;
    solve(context.get(), LW_PLAN_ONLY);
    std::vector<std::byte> workspace(lw_planned_workspace(context.get()));
    require(lw_context_set_workspace(context.get(), workspace.data(), workspace.size()));
    std::cout << "error with a workspace: " << solve(context.get(), 0) << '\n';
    std::cout << "bytes allocated with a workspace: " << pool.total << '\n';
}

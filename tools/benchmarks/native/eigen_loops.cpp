// What a C++ user writes: a loop over Eigen's fixed-size matrices. The build defines ORDER.
#include <Eigen/Dense>

constexpr int N = ORDER;
using Matrix = Eigen::Matrix<double, N, N, Eigen::RowMajor>;
using Vector = Eigen::Matrix<double, N, 1>;

// The inputs and then the results, each a dense batch.
struct Item {
    double **arrays;
    long i;
    auto matrix(int k) const { return Eigen::Map<Matrix>(arrays[k] + i * N * N); }
    auto vector(int k) const { return Eigen::Map<Vector>(arrays[k] + i * N); }

    template <int cols, int layout> auto complex(int k) const {
        using Entry = std::complex<double>;
        Entry *first = reinterpret_cast<Entry *>(arrays[k]) + i * N * cols;
        return Eigen::Map<Eigen::Matrix<Entry, N, cols, layout>>(first);
    }
};

static void cholesky(Item x) { x.matrix(1) = Eigen::LLT<Matrix>(x.matrix(0)).matrixL(); }
static void solve(Item x) { x.vector(2) = x.matrix(0).partialPivLu().solve(x.vector(1)); }
static void inv(Item x) { x.matrix(1) = x.matrix(0).inverse(); }
static void matmul(Item x) { x.matrix(2).noalias() = x.matrix(0) * x.matrix(1); }

static void qr(Item x) {
    Eigen::HouseholderQR<Matrix> factors(x.matrix(0));
    x.matrix(1) = factors.householderQ();
    x.matrix(2) = factors.matrixQR().triangularView<Eigen::Upper>();
}

// computeDirect is a closed form up to order 3, and the usual iteration from there on.
static void eigh(Item x) {
    Eigen::SelfAdjointEigenSolver<Matrix> solver;
    solver.computeDirect(x.matrix(0));
    x.vector(1) = solver.eigenvalues();
    x.matrix(2) = solver.eigenvectors();
}

static void eig(Item x) {
    Eigen::EigenSolver<Matrix> solver(x.matrix(0));
    x.complex<1, Eigen::ColMajor>(1) = solver.eigenvalues();
    x.complex<N, Eigen::RowMajor>(2) = solver.eigenvectors();
}

static void svd(Item x) {
    Eigen::JacobiSVD<Matrix> solver(x.matrix(0), Eigen::ComputeFullU | Eigen::ComputeFullV);
    x.matrix(1) = solver.matrixU();
    x.vector(2) = solver.singularValues();
    x.matrix(3) = solver.matrixV().transpose();
}

#define LOOP(name)                                                                                 \
    extern "C" void loop_##name(double **arrays, long count) {                                     \
        for (long i = 0; i < count; i++)                                                           \
            name({arrays, i});                                                                     \
    }

LOOP(cholesky)
LOOP(solve)
LOOP(inv)
LOOP(matmul)
LOOP(qr)
LOOP(eigh)
LOOP(eig)
LOOP(svd)

// The kernels compared with Eigen, at sizes on both sides of every blocking boundary.
#include <doctest/doctest.h>
#include <sys/mman.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <atomic>

#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "numerics/quartic.hpp"
#include "numerics/random.hpp"
#include "numerics/symmetric_eigen.hpp"

using namespace pdfreweight;

namespace {

const Execution three_threads{3, {}};

bool is_close(const Matrix& a, const Eigen::MatrixXd& b) { return (a - b).norm() <= 1e-12 * (1 + b.norm()); }

/// A random matrix that is followed by a guard page. Sanitizers do not instrument masked loads and stores.
class GuardedMatrix {
 public:
  GuardedMatrix(Index rows, Index cols)
      : memory_(
            static_cast<double*>(mmap(nullptr, 2 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        matrix(memory_ + bytes / sizeof(double) - rows * cols, rows, cols) {
    REQUIRE(mprotect(memory_, bytes, PROT_READ | PROT_WRITE) == 0);
    matrix.setRandom();
  }
  ~GuardedMatrix() { munmap(memory_, 2 * bytes); }

 private:
  static constexpr std::size_t bytes = 1 << 16;
  double* memory_;

 public:
  Eigen::Map<Matrix> matrix;
};

}  // namespace

TEST_CASE("matrix products match Eigen") {
  for (const Index rows : {0, 1, 5, 13, 25, 400}) {
    for (const Index depth : {0, 1, 7, 130}) {
      for (const Index cols : {0, 1, 11, 24, 197, 1601}) {
        const Matrix a = Matrix::Random(rows, depth), wide = Matrix::Random(depth, cols + 3);
        const Eigen::MatrixXd left = a, right = wide.leftCols(cols), expected = left * right;
        CHECK(is_close(multiply_matrices(a, wide.leftCols(cols), three_threads), expected));
        CHECK(is_close(multiply_transposed(Matrix(a.transpose()), wide.leftCols(cols), three_threads),
                       expected));
      }
    }
  }
}

TEST_CASE("row kernels match Eigen") {
  for (Index cols = 0; cols < 150; cols += 1 + cols / 40) {
    const Matrix wide = Matrix::Random(cols % 21, cols + 2), x = Matrix::Random(wide.rows() + 1, 3);
    const Eigen::MatrixXd a = wide.leftCols(cols);
    const Vector start = Vector::Random(cols);
    Vector y = start;
    add_transposed_product(y.data(), -2, wide.leftCols(cols), x.data(), 3);
    CHECK(is_close(y, start - 2 * a.transpose() * x.col(0).head(a.rows())));
    CHECK(is_close(multiply_vector(wide.leftCols(cols), start), a * start));
    CHECK(is_close(compute_gram(wide.leftCols(cols)), a.transpose() * a));
  }
}

TEST_CASE("kernels do not access memory past a partial SIMD vector") {
  for (const Index rows : {1, 8, 19}) {
    for (Index cols = 1; cols < 35; ++cols) {
      GuardedMatrix input(rows, cols), row(1, cols), sum(cols, cols);
      const Eigen::MatrixXd a = input.matrix, x = row.matrix, before = sum.matrix;
      const Vector y = multiply_vector(input.matrix, row.matrix.row(0).transpose());
      CHECK(is_close(y, a * x.transpose()));
      add_transposed_product(row.matrix.data(), 1, input.matrix, y.data());
      CHECK(is_close(row.matrix, x + y.transpose() * a));
      CHECK(is_close(multiply_matrices(input.matrix, sum.matrix), a * before));
      Panels panels;
      panels.pack(input.matrix);
      add_product(sum.matrix, 1, panels, panels);
      CHECK(is_close(sum.matrix, before + a.transpose() * a));
      input.matrix.setZero();
      panels.unpack_at(0, input.matrix);
      CHECK(input.matrix == a);
    }
  }
}

TEST_CASE("Cholesky factorisation and triangular solve match Eigen") {
  for (const Index n : {1, 2, 7, 33, 64, 65, 240, 241, 701}) {
    Matrix c = compute_gram(Matrix::Random(20, n), three_threads);
    c.diagonal().array() += 1;
    const Eigen::LLT<Eigen::MatrixXd> expected(c);
    REQUIRE(!factorise_cholesky(c, 0, three_threads));
    CHECK(is_close(c.triangularView<Eigen::Upper>(), expected.matrixU()));
    Matrix b = Matrix::Random(n, 29);
    const Eigen::MatrixXd x = expected.matrixL().solve(Eigen::MatrixXd(b));
    solve_transposed(c, b, three_threads);
    CHECK(is_close(b, x));
  }
}

TEST_CASE("factorise_cholesky returns the first dependent row") {
  Matrix c = compute_gram(Matrix::Random(290, 300));
  CHECK(factorise_cholesky(c, 1e-9) == 290);
}

TEST_CASE("semidefinite factor has as many rows as the rank") {
  for (const Index rank : {4, 250}) {
    const Matrix g = compute_gram(Matrix::Random(rank, rank + 26));
    const Matrix factor =
        compute_semidefinite_factor(Matrix(g.triangularView<Eigen::Upper>()), 10 * g.diagonal());
    REQUIRE(factor.rows() == rank);
    CHECK(is_close(compute_gram(factor), g));
  }
}

TEST_CASE("triangular factor preserves the Gram matrix") {
  for (const auto& [rows, cols] : {std::pair<Index, Index>{0, 3}, {1, 5}, {60, 110}, {150, 49}, {130, 100}}) {
    Matrix a = Matrix::Random(rows, cols);
    a.col(0).setZero(), a.col(2) = a.col(1);
    const Matrix r = compute_triangular_factor(a, three_threads);
    REQUIRE(r.rows() == std::min(rows, cols));
    CHECK(r.isUpperTriangular(0));
    CHECK(is_close(compute_gram(r), compute_gram(a)));
  }
}

TEST_CASE("compute_spectrum matches Eigen") {
  for (const Index n : {1, 2, 3, 8, 29, 64, 70}) {
    const Matrix dense = Matrix::Random(n, n), low_rank = Matrix::Random(2, n),
                 identity = Matrix::Identity(n, n);
    const Matrix graded = dense * Vector::LinSpaced(n, -40, 0).array().exp().matrix().asDiagonal();
    for (const Matrix& m : {Matrix(dense + dense.transpose()), Matrix(compute_gram(low_rank) + identity),
                            compute_gram(graded), identity, Matrix(0 * identity),
                            Matrix(1e200 * compute_gram(dense)), Matrix(1e-200 * compute_gram(dense))}) {
      const Spectrum spectrum = compute_spectrum(m);
      const Vector values = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(m).eigenvalues();
      const double bound = 1e-13 * values.cwiseAbs().maxCoeff();
      CHECK((spectrum.values - values).cwiseAbs().maxCoeff() <= bound);
      CHECK((spectrum.vectors * m - values.asDiagonal() * spectrum.vectors).cwiseAbs().maxCoeff() <= bound);
      CHECK((compute_gram(spectrum.vectors) - identity).cwiseAbs().maxCoeff() < 1e-13);
    }
  }
}

TEST_CASE("find_first_non_negative returns the first root of a quartic") {
  const Quartic f{{-24, 50, -35, 10, -1}};  // -(t - 1)(t - 2)(t - 3)(t - 4)
  CHECK(std::abs(*find_first_non_negative(f, 0, 10) - 1) < 1e-13);
  CHECK(std::abs(*find_first_non_negative(f, 2.5, 10) - 3) < 1e-13);
  CHECK(!find_first_non_negative(f, 4.5, 10));
}

TEST_CASE("parallel_for runs each task once and rethrows the lowest-index exception") {
  std::atomic<Index> sum{0};
  parallel_for(1000, 4, {}, "", [&](Index i, int) { sum += i; });
  CHECK(sum == 499500);
  Index failed_index = -1;
  try {
    parallel_for(1000, 4, {}, "", [](Index i, int) {
      if (i >= 17) throw i;
    });
  } catch (const Index i) {
    failed_index = i;
  }
  CHECK(failed_index == 17);
}

TEST_CASE("exp and log match the C library") {
  const Vector x = 690 * Vector::Random(10001);
  Vector exps = x;
  get_kernels().exp(exps.data(), exps.size());
  Vector logs = exps;
  get_kernels().log(logs.data(), logs.size());
  for (Index i = 0; i < x.size(); ++i) {
    CHECK(std::abs(exps[i] / std::exp(x[i]) - 1) < 1e-15);
    CHECK(std::abs(logs[i] / std::log(exps[i]) - 1) < 1e-15);
  }
  double extremes[] = {-1e300, -HUGE_VAL, 0};
  get_kernels().exp(extremes, 3);
  CHECK(extremes[0] == 0);
  CHECK(extremes[1] == 0);
  CHECK(extremes[2] == 1);
}

TEST_CASE("SquaredNorm matches Eigen") {
  for (const Index rows : {0, 1, 9, 29, 50}) {
    const Matrix f = Matrix::Random(rows, 50).triangularView<Eigen::Upper>(), x = Matrix::Random(21, 49);
    Vector norms;
    SquaredNorm{f}(x, norms);
    CHECK(is_close(
        norms, ((f.leftCols(49) * x.transpose()).colwise() + f.col(49)).colwise().squaredNorm().transpose()));
  }
}

TEST_CASE("fill_gaussian matches reference values with every instruction set") {
  // From the reference implementation of the generator in test_convert.py.
  double numbers[2];
  fill_gaussian(1, 0, 63, 2, numbers);
  CHECK(std::abs(numbers[0] - (-1.1073838033)) < 2e-9);
  CHECK(std::abs(numbers[1] - (-1.3009688371)) < 2e-9);
}

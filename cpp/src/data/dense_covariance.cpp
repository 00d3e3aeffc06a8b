#include "data/dense_covariance.hpp"

#include <algorithm>
#include <cmath>

#include "data/rounding.hpp"
#include "numerics/factors.hpp"
#include "numerics/parallel.hpp"
#include "numerics/symmetric_eigen.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

// Below this relative pivot the factor is refined, which takes twenty times as long as the factorisation.
constexpr double refinement_pivot = 1e-7;

const CovarianceTerms::Part& find_part(const CovarianceTerms& terms, Index point) {
  return *std::find_if(terms.parts.rbegin(), terms.parts.rend(),
                       [&](const CovarianceTerms::Part& part) { return part.first <= point; });
}

}  // namespace

void throw_covariance_defect(const CovarianceTerms& terms, const CovarianceDefect& defect) {
  using Kind = CovarianceDefect::Kind;
  const CovarianceTerms::Part& part = find_part(terms, defect.point);
  std::vector<std::string> other_labels;
  for (const CovarianceTerms::Part& other : terms.parts) {
    if (&other != &part) other_labels.push_back(other.data->label());
  }
  const std::string subject =
      other_labels.empty()
          ? "the covariance"
          : "the joint covariance with " + format_list(other_labels) + ", through shared sources,";
  const std::string cause =
      defect.kind == Kind::rounding_noise
          ? "singular within the rounding of the input, as in a normalised spectrum: the variance of one "
            "combination of points is rounding noise. Leave one point out"
          : format_message("not positive definite: given the points before it, point ",
                           defect.point - part.first,
                           defect.kind == Kind::negative_variance
                               ? " has a negative variance, as happens when a table was rounded or mistyped. "
                                 "Check the table"
                               : " has no variance left, as in a normalised spectrum. Leave one point out");
  throw_input_error(part.data->label(), ": ", subject, " is ", cause,
                    ", or drop such combinations of points with `project=True`");
}

void check_dense_size(const std::string& label, Index n_points) {
  if (n_points <= Dataset::max_dense_points) return;
  throw_input_error(label, " needs a dense covariance of ", n_points, " points, and the limit is ",
                    Dataset::max_dense_points, "; split it into independent data sets");
}

void DenseCovariance::fill_upper_triangle(const CovarianceTerms& terms, const Execution& execution) {
  const Index n = terms.size();
  root_ = allocate_matrix(n, n);
  for (const CovarianceTerms::Part& part : terms.parts) {
    const Errors& errors = part.data->errors();
    const Index size = part.data->n_points();
    // The factorisation reads full panels on the diagonal, so a band of the lower triangle is filled too.
    parallel_for_ranges(size, 128, double(n), execution, "", [&](Index first, Index count) {
      const Index left = std::max<Index>(0, part.first + first - get_kernels().width),
                  part_left = std::max<Index>(0, left - part.first);
      auto rows = root_.middleRows(part.first + first, count);
      if (errors.covariance.empty() || size < n) rows.rightCols(n - left).setZero();
      if (errors.covariance.empty()) return;
      rows.middleCols(part.first + part_left, size - part_left) =
          part.scale * errors.covariance.view().block(first, part_left, count, size - part_left);
    });
    root_.diagonal().segment(part.first, size) += part.scale * errors.uncorrelated.cwiseAbs2();
  }
  Panels slice;
  const auto systematics = terms.systematics.view();
  for (Index first = 0; first < systematics.cols(); first += panel_depth) {
    slice.pack_transposed(systematics.middleCols(first, std::min(panel_depth, systematics.cols() - first)));
    add_product(root_, 1, slice, slice, Part::upper,
                choose_thread_count(estimate_product_nanoseconds(n, n / 2, slice.depth()), execution));
  }
  // An infinite variance becomes 1e200, which gives the point a negligible weight.
  root_.diagonal() = root_.diagonal().cwiseMin(1e200);
}

std::optional<CovarianceDefect> DenseCovariance::factorise(const CovarianceTerms& terms,
                                                           const Execution& execution, double min_pivot) {
  using Kind = CovarianceDefect::Kind;
  fill_upper_triangle(terms, execution);
  const Vector variances = root_.diagonal();
  if (const auto point = factorise_cholesky(root_, min_pivot, execution)) {
    const bool is_negative = !find_part(terms, *point).data->errors().covariance.empty() &&
                             root_(*point, *point) < -singular_pivot * variances[*point];
    return CovarianceDefect{is_negative ? Kind::negative_variance : Kind::zero_variance, *point};
  }
  if (const auto defect = find_noise_mode(terms, variances)) return defect;
  Index min_pivot_index;
  if (root_.diagonal().cwiseAbs2().cwiseQuotient(variances).minCoeff(&min_pivot_index) > refinement_pivot)
    return std::nullopt;
  Matrix initial_factor = std::move(root_);
  fill_upper_triangle(terms, execution);
  const bool is_definite = refine_cholesky(std::move(root_), initial_factor, execution);
  root_ = std::move(initial_factor);
  if (is_definite) return std::nullopt;
  return CovarianceDefect{Kind::zero_variance, min_pivot_index};
}

/// Tests the lowest mode of the correlation matrix, which inverse iteration finds in O(points^2).
std::optional<CovarianceDefect> DenseCovariance::find_noise_mode(const CovarianceTerms& terms,
                                                                 const Vector& variances) const {
  const Index n = terms.size();
  // No eigenvalue is below the smallest fraction of a variance that is uncorrelated.
  const auto has_uncorrelated_floor = [&](const CovarianceTerms::Part& part) {
    const Vector& uncorrelated = part.data->errors().uncorrelated;
    return (part.scale * uncorrelated.array().square() >
            max_noise_eigenvalue * variances.segment(part.first, uncorrelated.size()).array())
        .all();
  };
  if (std::all_of(terms.parts.begin(), terms.parts.end(), has_uncorrelated_floor)) return std::nullopt;
  if (!has_rounded_input(terms)) return std::nullopt;

  const Vector errors = variances.cwiseSqrt();
  Matrix mode(n, 1);
  for (Index i = 0; i < n; ++i) mode(i, 0) = double(i * 40503 % 65536) / 32768 - 0.5;  // pseudorandom
  mode.normalize();
  double eigenvalue = 1;
  for (int iteration = 0; iteration < 8; ++iteration) {
    mode.array().colwise() *= errors.array();
    solve_transposed(root_, mode);
    solve_triangular(root_, mode);
    mode.array().colwise() *= errors.array();
    eigenvalue = 1 / mode.norm();
    mode *= eigenvalue;
    if (iteration > 0 && eigenvalue > 5 * max_noise_eigenvalue) break;
  }
  if (!(eigenvalue <= max_noise_eigenvalue) ||
      !classify_noise_modes(terms, errors.cwiseInverse(), Matrix(mode.transpose()),
                            Vector::Constant(1, eigenvalue))[0])
    return std::nullopt;
  Index point;
  mode.col(0).cwiseAbs().maxCoeff(&point);
  return CovarianceDefect{CovarianceDefect::Kind::rounding_noise, point};
}

Vector DenseCovariance::project(const CovarianceTerms& terms, const Execution& execution) {
  fill_upper_triangle(terms, execution);
  variances_ = root_.diagonal();
  // Uses the correlation matrix, so that the result does not depend on the units of the points.
  const Vector scale = (variances_.array() > 0).select(variances_.cwiseSqrt().cwiseInverse(), 0);
  const Matrix covariance = root_.selfadjointView<Eigen::Upper>();
  const Spectrum spectrum = compute_spectrum(scale.asDiagonal() * covariance * scale.asDiagonal(), execution);
  // A negative eigenvalue estimates the noise in the covariance, so positive ones of that magnitude are
  // dropped too.
  const double threshold = std::max(-spectrum.values[0], singular_pivot * spectrum.values.maxCoeff());
  const Index first = (spectrum.values.array() <= threshold).count(),
              end = std::max(first, (spectrum.values.array() <= max_noise_eigenvalue).count());
  const std::vector<bool> is_noise =
      classify_noise_modes(terms, scale, spectrum.vectors.middleRows(first, end - first),
                           spectrum.values.segment(first, end - first));
  std::vector<Index> retained;
  for (Index k = first; k < terms.size(); ++k) {
    if (k >= end || !is_noise[k - first]) retained.push_back(k);
  }
  const Matrix modes = spectrum.vectors(retained, Eigen::seqN(0, terms.size()));
  eigenvalues_ = spectrum.values(retained);
  root_ = eigenvalues_.cwiseSqrt().cwiseInverse().asDiagonal() * modes * scale.asDiagonal();
  is_projected_ = true;
  return 1 - compute_squared_column_norms(modes).array();
}

void DenseCovariance::whiten(const MatrixView& x, MatrixSpan z, const Execution& execution) const {
  if (is_projected_) {
    z.setZero();
    multiply_add(z, 1, root_, x);
  } else {
    z = x;
    solve_transposed(root_, z, execution);
  }
}

void DenseCovariance::whiten_transposed(const MatrixView& z, MatrixSpan weighted) const {
  if (is_projected_) {
    weighted.setZero();
    transposed_multiply_add(weighted, 1, root_, z);
  } else {
    weighted = z;
    solve_triangular(root_, weighted);
  }
}

void DenseCovariance::remove_projected_modes(Matrix& x, const Execution& execution) const {
  if (!is_projected_) return;
  const Matrix coefficients = eigenvalues_.asDiagonal() * multiply_matrices(root_, x, execution);
  x = variances_.asDiagonal() * multiply_transposed(root_, coefficients, execution);
}

}  // namespace pdfreweight

#include <algorithm>
#include <cmath>

#include "members/deviations.hpp"
#include "members/member_algebra.hpp"
#include "numerics/dense.hpp"
#include "numerics/symmetric_eigen.hpp"
#include "pdfreweight/convert.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// The new members' offsets along `eigenvectors`. Pairs follow the quadratic response of paper 2's Eq. (22).
Matrix compute_member_offsets(const MemberLayout& layout, const Matrix& eigenvectors,
                              const Execution& execution) {
  if (layout.type() == ErrorType::replicas) {
    Matrix offsets = Matrix::Zero(eigenvectors.rows(), layout.n_members());
    offsets.middleCols(1, layout.n_core()) =
        (eigenvectors.colwise() - eigenvectors.rowwise().mean()) / std::sqrt(double(layout.n_core() - 1));
    return offsets;
  }
  const Matrix linear = multiply_matrices(
      eigenvectors, compute_deviations(layout, build_member_coefficients(layout)), execution);
  if (layout.type() != ErrorType::hessian) return linear;
  const Matrix quadratic =
      multiply_matrices(Matrix(eigenvectors.cwiseAbs2()),
                        compute_hessian_offsets(layout, true).bottomRows(eigenvectors.cols()));
  Matrix offsets(2 * linear.rows(), linear.cols());
  for (Index k = 0; k < linear.rows(); ++k) {
    offsets.row(2 * k) = quadratic.row(k) + linear.row(k);
    offsets.row(2 * k + 1) = quadratic.row(k) - linear.row(k);
  }
  return offsets;
}

Vector compute_central_coefficients(const MemberLayout& layout) {
  if (layout.type() != ErrorType::replicas) return Vector::Unit(layout.n_members(), 0);
  Vector mean = Vector::Zero(layout.n_members());
  mean.segment(1, layout.n_core()).setConstant(1 / double(layout.n_core()));
  return mean;
}

/// The principal components of X, which is deviations x observables. X X^T and X^T X have the same non-zero
/// eigenvalues, so with more replicas than observables the second is decomposed.
class PrincipalComponents {
 public:
  PrincipalComponents(const Matrix& x, bool is_transposed, const Execution& execution)
      : x_(x), is_transposed_(is_transposed), eigenvalues_(Vector::Zero(x.rows())) {
    const Spectrum spectrum = compute_spectrum(
        is_transposed ? compute_gram(x, execution) : compute_gram(transpose_matrix(x), execution), execution);
    eigenvalues_.head(spectrum.values.size()) = spectrum.values.reverse().cwiseMax(0);
    // Eigenvectors beyond the rank are arbitrary and contribute no variance to the observables.
    const Index rank = (eigenvalues_.array() > 1e-13 * eigenvalues_[0]).count();
    vectors_ = spectrum.vectors.bottomRows(rank).colwise().reverse();
  }

  /// Descending.
  const Vector& get_eigenvalues() const { return eigenvalues_; }

  /// The variance of each observable along each eigenvector up to the rank.
  Matrix compute_variances(const Execution& execution) const {
    if (is_transposed_) return eigenvalues_.head(vectors_.rows()).asDiagonal() * vectors_.cwiseAbs2();
    return multiply_matrices(vectors_, x_, execution).cwiseAbs2();
  }

  /// The leading eigenvectors of X X^T, each with a positive largest component.
  Matrix compute_eigenvectors(Index count, const Execution& execution) const {
    Matrix eigenvectors = vectors_.topRows(count);
    if (is_transposed_) {
      eigenvectors = multiply_matrices(eigenvectors, transpose_matrix(x_), execution);
      eigenvectors.rowwise().normalize();
    }
    for (Index k = 0; k < count; ++k) {
      Index max_index;
      eigenvectors.row(k).cwiseAbs().maxCoeff(&max_index);
      if (eigenvectors(k, max_index) < 0) eigenvectors.row(k) *= -1;
    }
    return eigenvectors;
  }

 private:
  const Matrix& x_;
  bool is_transposed_;
  Vector eigenvalues_;
  Matrix vectors_;
};

}  // namespace

Compression compress(const ErrorSet& set, const MatrixView& observables, const CompressionOptions& options,
                     const Execution& execution) {
  if (options.n_directions.value_or(1) < 1) throw_input_error("at least one eigenvector must be kept");
  if (!(options.max_variance_lost >= 0 && options.max_variance_lost < 1)) {
    throw_input_error("max_variance_lost is ", options.max_variance_lost,
                      "; give a fraction from 0 to below 1");
  }
  const MemberLayout& layout = set.layout;
  const Matrix normalised = compute_unit_deviations(layout, observables);
  Compression result{{}, {}, compute_squared_column_norms(normalised)};
  if (!(result.variance_lost.sum() > 0.5))
    throw_input_error("none of the observables varies between the members");
  const bool from_replicas = layout.type() == ErrorType::replicas;
  const PrincipalComponents components(normalised, from_replicas && normalised.rows() > normalised.cols(),
                                       execution);
  result.eigenvalues = components.get_eigenvalues();
  const Matrix variance_fractions = components.compute_variances(execution);
  const Index rank = variance_fractions.rows();
  Index n_kept = 0;
  while (n_kept < std::min(rank, options.n_directions.value_or(rank))) {
    result.variance_lost = (result.variance_lost - variance_fractions.row(n_kept++).transpose()).cwiseMax(0);
    if (!options.n_directions && result.variance_lost.maxCoeff() <= options.max_variance_lost) break;
  }

  const Matrix offsets =
      compute_member_offsets(layout, components.compute_eigenvectors(n_kept, execution), execution);
  result.mixing = assemble_mixing(layout, from_replicas ? ErrorType::symmhessian : layout.type(),
                                  layout.confidence_level(), compute_central_coefficients(layout), offsets);
  // A combination of eigenvectors has a defined tolerance only if all old tolerances are equal.
  const Vector old_tolerances = from_replicas ? Vector::Ones(1) : set.tolerances.delta_chi2;
  if (old_tolerances.size() > 0 && old_tolerances.minCoeff() == old_tolerances.maxCoeff())
    result.mixing.tolerances.delta_chi2.setConstant(offsets.rows(), old_tolerances[0]);
  result.mixing.description =
      format_message("compression to ", n_kept, " eigenvectors for ", observables.cols(), " observables");
  return result;
}

Compression to_hessian(const PDFSet& set, const CompressionOptions& options, const Execution& execution) {
  const MemberLayout& layout = set.checked_layout();
  if (layout.type() != ErrorType::replicas)
    throw_input_error(set.info().name(), " is not a replica set; to make it smaller, compress it");
  const Knots& knots = *set.members()[0].knots;
  std::vector<int> flavours;
  std::vector<double> x, q;
  for (const double scale : {2.0, 10.0, 100.0}) {
    for (int i = 0; i < 50; ++i) {
      const double fraction = i < 30 ? 1e-5 * std::pow(1e4, i / 30.0) : 0.1 + 0.7 * (i - 30) / 19;
      flavours.insert(flavours.end(), knots.flavours.begin(), knots.flavours.end());
      x.resize(flavours.size(), std::clamp(fraction, knots.x.front(), knots.x.back()));
      q.resize(flavours.size(), std::clamp(scale, knots.q.front().front(), knots.q.back().back()));
    }
  }
  const Index n_points = Index(x.size()), n_flavours = Index(knots.flavours.size());
  const Matrix values = set.xf(flavours, Eigen::Map<Vector>(x.data(), n_points),
                               Eigen::Map<Vector>(q.data(), n_points), BeyondLastX::error, execution);
  // A heavy quark below its threshold contains only numerical noise from the evolution, and is excluded.
  const Vector uncertainties = uncertainty(layout, values).symmetric;
  std::vector<Index> varying_indices;
  for (Index i = 0; i < n_points; ++i) {
    if (uncertainties[i] > 1e-3 * uncertainties.segment(i - i % n_flavours, n_flavours).maxCoeff())
      varying_indices.push_back(i);
  }
  Compression result =
      compress(set, Matrix(values(Eigen::seqN(0, values.rows()), varying_indices)), options, execution);
  result.mixing.description =
      format_message("conversion to ", result.mixing.layout.n_core(), " symmetric eigenvectors");
  return result;
}

}  // namespace pdfreweight

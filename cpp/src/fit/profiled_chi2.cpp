#include "pdfreweight/profiled_chi2.hpp"

#include "data/fingerprints.hpp"
#include "data/stacked.hpp"
#include "hessian/expansion.hpp"
#include "hessian/gaussian_approximation.hpp"
#include "members/checks.hpp"
#include "members/member_algebra.hpp"
#include "numerics/factors.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// The prior whose chi2 increases by 1 at one sigma of the members, including those of a baseline.
Prior build_one_sigma_prior(const Prior& prior) {
  const double tolerance = std::pow(compute_one_sigma_scale(prior.layout()), -2);
  return Prior(prior.layout(), {Vector::Constant(1, tolerance), {}}, prior.n_directions())
      .with_uncertain_tolerances(Vector::Constant(prior.uncertain_tolerances().size(), tolerance))
      .with_provenance(prior.provenance());
}

}  // namespace

struct ProfiledChi2::Factors {
  const std::vector<Dataset> datasets;
  const Expansion expansion;
  const Likelihood likelihood;
  Matrix slopes;  ///< D^T
  Vector curvatures;
  Matrix gain;  ///< w = -gain (y - data)

  Factors(const Prior& prior, const std::vector<Dataset>& input_datasets, const Execution& execution)
      : datasets(convert_to_hessian_datasets(prior, input_datasets, execution)),
        expansion(prior, Approximation::linear),
        likelihood(datasets, {}, execution),
        slopes(expansion.size(), count_points(datasets)),
        curvatures(expansion.size()) {
    check_new_to_set(prior, input_datasets);
    const Matrix predictions = stack_predictions(datasets, 1 + prior.n_fitted());
    for (Index k = 0; k < expansion.size(); ++k) {
      const Eigenvector& d = expansion.eigenvectors()[k];
      slopes.row(k) = d.d_plus * (predictions.row(d.plus) - predictions.row(d.minus));
      curvatures[k] = d.scale * d.scale;
    }
    gain = likelihood.apply_precision(slopes, execution);
    Matrix root = multiply_matrices(slopes, transpose_matrix(gain), execution);
    root.diagonal() += curvatures;
    if (factorise_cholesky(root, 1e-9))
      throw_input_error("the data are too precise, next to the prior, for this term; use profile");
    solve_transposed(root, gain, execution);
    solve_triangular(root, gain, execution);
  }
};

struct ProfiledChi2::Scratch {
  Vector data, w;
  Likelihood::Workspace workspace;
};

ProfiledChi2::ProfiledChi2(const Prior& prior, const std::vector<Dataset>& datasets,
                           const Execution& execution)
    : ProfiledChi2(prior, datasets, PenaltyUnit::sigma, execution) {}

ProfiledChi2::ProfiledChi2(const Prior& prior, const std::vector<Dataset>& datasets, PenaltyUnit unit,
                           const Execution& execution)
    : factors_(std::make_shared<const Factors>(
          unit == PenaltyUnit::sigma ? build_one_sigma_prior(prior) : prior, datasets, execution)),
      scratch_(new Scratch{stack_values(datasets), Vector::Zero(prior.n_directions()),
                           factors_->likelihood.allocate_workspace(1)}) {}

ProfiledChi2::ProfiledChi2(const ProfiledChi2& other)
    : factors_(other.factors_), scratch_(new Scratch(*other.scratch_)) {}

ProfiledChi2::~ProfiledChi2() = default;

Index ProfiledChi2::n_points() const { return scratch_->data.size(); }

const Vector& ProfiledChi2::w() const { return scratch_->w; }

void ProfiledChi2::set_data(const VectorView& values) {
  if (values.size() != n_points() || !values.allFinite())
    throw_input_error("the new data must be ", n_points(), " finite numbers, but there are ", values.size());
  scratch_->data = values;
}

double ProfiledChi2::evaluate_chi2(const VectorView& predictions, bool with_gradient) {
  if (predictions.size() != n_points())
    throw_input_error("there are ", predictions.size(), " predictions for ", n_points(), " points");
  Matrix& residuals = scratch_->workspace.residuals;
  Vector& w = scratch_->w;
  Eigen::Map<Matrix> w_column(w.data(), w.size(), 1);
  residuals = predictions - scratch_->data;
  w.setZero();
  multiply_add(w_column, -1, factors_->gain, residuals);
  transposed_multiply_add(residuals, 1, factors_->slopes, w_column);
  factors_->likelihood.solve_residuals(scratch_->workspace, with_gradient);
  const double chi2 = scratch_->workspace.chi2[0] + factors_->curvatures.dot(w.cwiseAbs2());
  if (!std::isfinite(chi2))
    throw_input_error("chi2 is not finite: a prediction is NaN, infinite or far too large");
  return chi2;
}

double ProfiledChi2::operator()(const VectorView& predictions) { return evaluate_chi2(predictions, false); }

double ProfiledChi2::operator()(const VectorView& predictions, Eigen::Ref<Vector> gradient) {
  if (gradient.size() != n_points())
    throw_input_error("the gradient has ", gradient.size(), " entries for ", n_points(), " points");
  const double chi2 = evaluate_chi2(predictions, true);
  gradient = 2 * scratch_->workspace.weighted.col(0);  // dchi2/dw vanishes at the minimum
  return chi2;
}

Matrix ProfiledChi2::hessian(const MatrixView& slopes) const {
  if (slopes.cols() != n_points())
    throw_input_error("the slopes must have the shape (parameters, ", n_points(), ")");
  check_finite(slopes, "the slopes", "parameter");
  const Matrix columns = slopes.transpose();
  const Matrix profiled_slopes =
      slopes - multiply_transposed(multiply_matrices(factors_->gain, columns), factors_->slopes);
  const Matrix half_hessian =
      multiply_matrices(factors_->likelihood.apply_precision(profiled_slopes, {}), columns);
  return half_hessian + half_hessian.transpose();
}

}  // namespace pdfreweight

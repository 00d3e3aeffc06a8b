#include "hessian/eigenvectors.hpp"
#include "hessian/solve.hpp"
#include "members/checks.hpp"
#include "pdfreweight/convert.hpp"
#include "support/message.hpp"

namespace pdfreweight {

Matrix directions_of(const MatrixView& covariance) {
  const Index n = covariance.rows();
  if (n == 0 || covariance.cols() != n)
    throw_input_error("the covariance has the shape (", n, ", ", covariance.cols(), "); it must be square");
  check_finite(covariance, "the covariance", "row", "column");
  if (find_asymmetry(covariance))
    throw_input_error("the covariance is not symmetric; fill in both triangles");
  const Spectrum spectrum = compute_spectrum(Matrix((covariance + covariance.transpose()) / 2));
  if (!(spectrum.values[0] > 0)) {
    throw_input_error("the covariance is not positive definite: it has the eigenvalue ", spectrum.values[0],
                      "; give it with more digits");
  }
  return align_eigenvectors({spectrum.values.reverse().cwiseInverse(), spectrum.vectors.colwise().reverse()})
      .steps;
}

Mixing from_fit(const ErrorSet& set, const VectorView& w, const MatrixView& eigenvector_steps,
                bool quadratic) {
  const MemberLayout& layout = set.layout;
  const Index n = w.size();
  if (layout.type() == ErrorType::replicas)
    throw_input_error("the results of a fit apply to a Hessian set; convert the replicas first");
  const Prior prior(layout, {Vector::Ones(1), {}}, n);
  if (eigenvector_steps.rows() != n || eigenvector_steps.cols() != n) {
    throw_input_error("there are ", n, " fitted values, but their errors have the shape (",
                      eigenvector_steps.rows(), ", ", eigenvector_steps.cols(), ")");
  }
  if (!w.allFinite() || !eigenvector_steps.allFinite())
    throw_input_error("the fitted values and their errors must be finite");

  // The new members inherit a tolerance only if the old ones share it.
  const Vector old_tolerances =
      set.tolerances.delta_chi2.head(std::min(prior.n_fitted(), set.tolerances.delta_chi2.size()));
  const bool is_shared = old_tolerances.size() > 0 && old_tolerances.minCoeff() == old_tolerances.maxCoeff();
  Matrix member_coordinates = w.transpose().replicate(2 * n, 1);
  for (Index k = 0; k < 2 * n; ++k)
    member_coordinates.row(k) += (k % 2 == 0 ? 1 : -1) * eigenvector_steps.row(k / 2);
  const bool is_quadratic = quadratic && layout.type() == ErrorType::hessian;
  Mixing mixing =
      build_mixing(prior, Expansion(prior, is_quadratic ? Approximation::quadratic : Approximation::linear),
                   w, member_coordinates);
  if (is_shared) mixing.tolerances.delta_chi2 = old_tolerances;
  mixing.description = "an update from an external fit";
  return mixing;
}

}  // namespace pdfreweight

#include "hessian/error_members.hpp"

#include <cmath>

#include "hessian/eigenvectors.hpp"
#include "pdfreweight/errors.hpp"

namespace pdfreweight {
namespace {

/// The mean of the old tolerances, weighted by the components of `eigenvector`, for its plus and its minus
/// member.
std::pair<double, double> average_tolerances(const Expansion& expansion, const VectorView& eigenvector) {
  double mean = 0, half_difference = 0;
  for (Index k = 0; k < expansion.size(); ++k) {
    const Eigenvector& d = expansion.eigenvectors()[k];
    mean += eigenvector[k] * eigenvector[k] * (d.tolerance_plus + d.tolerance_minus) / 2;
    half_difference += eigenvector[k] * std::abs(eigenvector[k]) * (d.tolerance_plus - d.tolerance_minus) / 2;
  }
  return {mean + half_difference, mean - half_difference};
}

}  // namespace

ErrorMembers find_error_members(const Expansion& expansion, const Vector& minimum, const Curvature& curvature,
                                std::optional<double> new_delta_chi2, const LineSearch& search_line) {
  const Index n = expansion.size();
  Vector inverse_scales(n), scales(n);
  for (Index k = 0; k < n; ++k)
    inverse_scales[k] = 1 / (new_delta_chi2 ? std::sqrt(*new_delta_chi2) : expansion.eigenvectors()[k].scale);
  const Matrix scaled = inverse_scales.asDiagonal() * curvature.hessian * inverse_scales.asDiagonal();
  Spectrum spectrum = compute_spectrum(scaled);
  if (const Objective::Point* point = curvature.point; point && is_ill_conditioned(spectrum))
    spectrum = refine_spectrum(spectrum, point->diagonal.cwiseProduct(inverse_scales.cwiseAbs2()),
                               point->jacobian * inverse_scales.asDiagonal());
  if (!(spectrum.values[0] > 0))
    throw ConvergenceError("chi2 is flat along an eigenvector at its minimum: the Hessian is singular");
  AlignedEigenvectors eigenvectors = align_eigenvectors(std::move(spectrum));

  ErrorMembers members{Matrix(2 * n, n), Vector(2 * n), Vector(2 * n), {}, compute_gram(eigenvectors.steps),
                       new_delta_chi2};
  const std::optional<double> common_tolerance =
      new_delta_chi2 ? new_delta_chi2 : expansion.global_tolerance();
  for (Index k = 0; k < n; ++k) {
    const auto [tolerance_plus, tolerance_minus] =
        common_tolerance ? std::pair(*common_tolerance, *common_tolerance)
                         : average_tolerances(expansion, eigenvectors.rotation.row(k));
    scales[k] = (std::sqrt(tolerance_plus) + std::sqrt(tolerance_minus)) / 2;
    members.delta_chi2.segment(2 * k, 2) << tolerance_plus, tolerance_minus;
    if (expansion.is_linear() && tolerance_plus != tolerance_minus)
      members.delta_chi2.segment(2 * k, 2).setConstant(scales[k] * scales[k]);
  }
  const Vector t = expansion.is_linear()
                       ? Vector::Ones(2 * n)
                       : search_line(scales.asDiagonal() * eigenvectors.steps * inverse_scales.asDiagonal(),
                                     members.delta_chi2);
  for (Index member = 0; member < 2 * n; ++member) {
    const double multiple = member % 2 == 0 ? t[member] : -t[member];
    members.w.row(member) = minimum.transpose() + multiple * eigenvectors.steps.row(member / 2);
    members.steps[member] = multiple * scales[member / 2];
  }
  members.rotation = std::move(eigenvectors.rotation);
  return members;
}

}  // namespace pdfreweight

#include "verdict/units.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "data/data_verdict.hpp"
#include "members/deviations.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// A fast necessary condition for a mismatch of units.
bool has_distant_majority(const Dataset& data, double min_factor) {
  const double* predictions = data.predictions().row(0);
  Index count = 0;
  for (Index i = 0; i < data.n_points(); ++i) {
    const double value = std::abs(data.values()[i]), prediction = std::abs(predictions[i]);
    count += value > min_factor * prediction || prediction > min_factor * value;
  }
  return 2 * count >= data.n_data();
}

struct PointRatio {
  double ratio;  ///< data / prediction
  double chi2;   ///< with the total variance of the point and of its prediction
};

/// Omits the points without a meaningful ratio: those with an infinite uncertainty, a value of zero, or a
/// prediction that is compatible with zero.
std::vector<PointRatio> compute_point_ratios(const Prior& prior, const Dataset& data) {
  const MemberLayout& layout = prior.layout();
  const auto members = data.predictions().view();
  const Vector central = compute_central_values(layout, members);
  const Index divisor =
      layout.type() == ErrorType::replicas ? prior.n_fitted() : layout.members_per_direction();
  const Errors& errors = data.errors();
  std::vector<PointRatio> points;
  for (Index i = 0; i < data.n_points(); ++i) {
    const double value = data.values()[i];
    double pdf_variance = 0;
    for (Index member = 1; member <= prior.n_fitted(); ++member)
      pdf_variance += std::pow(members(member, i) - central[i], 2) / double(divisor);
    if (std::isinf(errors.uncorrelated[i]) || value == 0 || central[i] * central[i] <= 4 * pdf_variance)
      continue;
    const double variance = data.compute_variance(i) + pdf_variance;
    points.push_back({value / central[i], std::pow(value - central[i], 2) / variance});
  }
  return points;
}

}  // namespace

void check_units(const Prior& prior, const std::vector<Dataset>& datasets) {
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    const Dataset& data = datasets[d];
    const double min_factor = data.n_data() < 3 ? 50 : 7;
    if (!has_distant_majority(data, min_factor)) continue;
    std::vector<PointRatio> points = compute_point_ratios(prior, data);
    if (points.empty()) continue;
    const auto middle = points.begin() + Index(points.size() / 2);
    std::nth_element(points.begin(), middle, points.end(),
                     [](const PointRatio& a, const PointRatio& b) { return a.ratio < b.ratio; });
    const double factor = middle->ratio;
    if (std::abs(std::log(std::abs(factor))) < std::log(min_factor)) continue;

    double count = 0, chi2 = 0;
    for (const PointRatio& point : points) {
      if (point.ratio / factor > 1.0 / 3 && point.ratio / factor < 3) ++count, chi2 += point.chi2;
    }
    if (2 * count <= double(data.n_data()) || chi2 < std::max(25.0, 4 * count)) continue;
    throw_input_error(std::setprecision(3), "the values of ", format_dataset_label(datasets, d),
                      " are about ", factor,
                      " times their predictions, a factor that no PDF explains; bring both to the same "
                      "units, for example with `theory_scale`");
  }
}

}  // namespace pdfreweight

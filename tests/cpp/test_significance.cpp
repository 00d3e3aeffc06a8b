// The saddle-point approximation, compared with exact tail probabilities.
#include <doctest/doctest.h>

#include "pdfreweight/diagnostics.hpp"
#include "verdict/significance.hpp"

using namespace pdfreweight;

TEST_CASE("the saddle point gives the tails of chi2 to 10%") {
  for (const double degrees_of_freedom : {1, 2, 10, 300}) {
    for (const double sigmas : {-0.6, 0.0, 0.005, 1.0, 3.0, 6.0}) {
      const double chi2 = degrees_of_freedom + sigmas * std::sqrt(2 * degrees_of_freedom);
      const double p_value = compute_upper_tail(compute_chi2_significance(chi2, degrees_of_freedom));
      CHECK(std::abs(p_value / chi2_p_value(chi2, degrees_of_freedom) - 1) < 0.1);
    }
  }
  CHECK(compute_upper_tail(compute_chi2_significance(0, 3)) == 1);
  CHECK(compute_upper_tail(compute_chi2_significance(1e14, 3)) == 0);
}

TEST_CASE("the saddle point gives the tail of a weighted sum to 10%") {
  // 3 chi2(2) + chi2(2) is a sum of two exponential variables.
  const Vector coefficients = Eigen::Vector3d(3, 1, 0);
  for (const double value : {0.5, 8.0, 20.0, 45.0}) {
    const double expected = (3 * std::exp(-value / 6) - std::exp(-value / 2)) / 2;
    CHECK(std::abs(compute_upper_tail(compute_significance(value, coefficients, 2)) / expected - 1) < 0.1);
  }
}

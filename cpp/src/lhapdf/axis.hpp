// Interpolation along one axis, as weights on the knots, so that one set of weights serves all members.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "support/message.hpp"

namespace pdfreweight {

/// Whether the squares of all scales in [first, last] neither overflow nor underflow.
inline bool has_representable_squares(double first, double last) { return first > 1e-150 && last < 1e150; }

inline void check_scale(double q) {
  if (!(q > 0 && q < 1e150)) throw_input_error("Q is ", q, " GeV, but it must be positive and finite");
}

struct AxisWeights {
  std::array<std::size_t, 4> knot;  ///< the interval's ends are knot[1] and knot[2]
  double low, high;                 ///< weights of the values at knot[1] and knot[2]
  std::array<double, 4> slopes;     ///< weights of the differences that form the slope at each end

  /// Interpolates the values at the four knots. The terms are added in the same order as in LHAPDF, because
  /// extrapolation far outside the knots amplifies a difference in the last bit by 1e4.
  double operator()(double y0, double y1, double y2, double y3) const {
    return low * y1 + (slopes[0] * (y1 - y0) + slopes[1] * (y2 - y1)) + high * y2 +
           (slopes[2] * (y2 - y1) + slopes[3] * (y3 - y2));
  }
};

/// Ascending knots, in which a repeated value separates two subgrids. A boundary belongs to the upper
/// subgrid.
class Axis {
 public:
  Axis(std::vector<double> knots, bool logarithmic) : knots_(std::move(knots)), logarithmic_(logarithmic) {
    for (const double knot : knots_) coordinates_.push_back(logarithmic ? std::log(knot) : knot);
  }

  const std::vector<double>& knots() const { return knots_; }

  /// Cubic Hermite weights, with the slope at a knot the mean of the secants on its two sides, or the one
  /// secant at the edge of a subgrid. Otherwise linear. `value` must lie within the knots.
  AxisWeights compute_weights(double value, bool cubic) const {
    const std::size_t last = knots_.size() - 1;
    const std::size_t high =
        std::min<std::size_t>(std::upper_bound(knots_.begin(), knots_.end(), value) - knots_.begin(), last);
    const std::size_t low = high - 1;
    const std::size_t before = low > 0 && knots_[low - 1] != knots_[low] ? low - 1 : low;
    const std::size_t after = high < last && knots_[high + 1] != knots_[high] ? high + 1 : high;

    const std::vector<double>& u = coordinates_;
    const double h = u[high] - u[low], t = ((logarithmic_ ? std::log(value) : value) - u[low]) / h;
    if (!cubic) return {{before, low, high, after}, 1 - t, t, {}};
    const double t2 = t * t, t3 = t2 * t;
    const double at_low = (t3 - 2 * t2 + t) / (before == low ? 1 : 2),
                 at_high = (t3 - t2) / (after == high ? 1 : 2);
    return {{before, low, high, after},
            2 * t3 - 3 * t2 + 1,
            3 * t2 - 2 * t3,
            {before == low ? 0 : at_low * h / (u[low] - u[before]), at_low, at_high,
             after == high ? 0 : at_high * h / (u[after] - u[high])}};
  }

 private:
  std::vector<double> knots_, coordinates_;
  bool logarithmic_;
};

}  // namespace pdfreweight

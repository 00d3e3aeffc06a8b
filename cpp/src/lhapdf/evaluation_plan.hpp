// The weights on the knots are computed once for each point, as a Plan, and then applied to every member.
#pragma once

#include <algorithm>
#include <cmath>

#include "lhapdf/axis.hpp"
#include "pdfreweight/pdf_set.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {

/// The knots and header settings that determine how a member is evaluated.
struct EvaluationSettings {
  const Knots* knots;
  std::string interpolator, extrapolator;
  double floor;

  EvaluationSettings(const PDFSet& set, Index member) : knots(set.members()[member].knots.get()) {
    const auto read_choice = [&](const char* key, std::vector<std::string> names) {
      const Header::Entry* entry = set.find(member, key);
      if (!entry) return names[0];
      const auto found = std::find(names.begin(), names.end(), to_lower_case(entry->text()));
      if (found == names.end())
        throw_input_error(entry->place, ": ", key, " must be one of ", format_list(names));
      return *found;
    };
    interpolator = read_choice("Interpolator", {"logcubic", "cubic", "log", "linear"});
    extrapolator = read_choice("Extrapolator", {"continuation", "nearest", "error"});
    const Header::Entry* force_positive = set.find(member, "ForcePositive");
    const double mode = force_positive ? force_positive->number() : 0;
    floor = mode == 1 ? 0 : mode == 2 ? 1e-10 : -HUGE_VAL;
  }

  bool operator==(const EvaluationSettings& other) const {
    return knots == other.knots && interpolator == other.interpolator && extrapolator == other.extrapolator &&
           floor == other.floor;
  }
};

/// 4 x 4 knots around a point.
struct Stencil {
  std::array<std::array<std::uint32_t, 4>, 4> offset;  ///< by Q, then x
  AxisWeights x_weights, q_weights;

  double operator()(const double* values) const {
    const auto interpolate_in_x = [&](int j) {
      return x_weights(values[offset[j][0]], values[offset[j][1]], values[offset[j][2]],
                       values[offset[j][3]]);
    };
    return q_weights(interpolate_in_x(0), interpolate_in_x(1), interpolate_in_x(2), interpolate_in_x(3));
  }
};

/// A point outside the knots is extrapolated from two anchors along each axis on which it is out of range.
struct Plan {
  enum class Q { inside, low, high };

  std::size_t first_stencil;  ///< the anchors' stencils are consecutive, x outer and Q inner
  bool is_zero = false, low_x = false;
  Q q = Q::inside;
  double x_position = 0, q_position = 0;  ///< 0 at the first anchor and 1 at the second; Q^2 / Qmin^2 if low
};

/// Linear in the logarithm of the values, unless they are small or negative.
inline double extrapolate_log_linear(double position, double first, double second) {
  if (first > 1e-3 && second > 1e-3)
    return std::exp(std::log(first) + position * (std::log(second) - std::log(first)));
  return first + position * (second - first);
}

/// A power of Q^2 that starts at the anomalous dimension and goes to 1 at Q = 0.
inline double extrapolate_to_low_q(double ratio, double at_edge, double one_percent_above) {
  const double gamma =
      std::abs(at_edge) < 1e-5 ? 1 : std::max(-2.5, (one_percent_above - at_edge) / at_edge / 0.01);
  return at_edge * std::pow(ratio, gamma * ratio + 1 - ratio);
}

inline double evaluate_plan(const Plan& plan, const Stencil* stencils, const double* values) {
  const auto evaluate_anchor = [&](int anchor) { return stencils[plan.first_stencil + anchor](values); };
  const double x = plan.x_position, q = plan.q_position;
  if (plan.q == Plan::Q::inside)
    return plan.low_x ? extrapolate_log_linear(x, evaluate_anchor(0), evaluate_anchor(1))
                      : evaluate_anchor(0);
  if (plan.q == Plan::Q::high) {
    return plan.low_x
               ? extrapolate_log_linear(x, extrapolate_log_linear(q, evaluate_anchor(0), evaluate_anchor(1)),
                                        extrapolate_log_linear(q, evaluate_anchor(2), evaluate_anchor(3)))
               : extrapolate_log_linear(q, evaluate_anchor(0), evaluate_anchor(1));
  }
  return plan.low_x
             ? extrapolate_to_low_q(q, extrapolate_log_linear(x, evaluate_anchor(0), evaluate_anchor(2)),
                                    extrapolate_log_linear(x, evaluate_anchor(1), evaluate_anchor(3)))
             : extrapolate_to_low_q(q, evaluate_anchor(0), evaluate_anchor(1));
}

inline std::vector<double> compute_q2_knots(const Knots& knots) {
  std::vector<double> squares;
  for (const auto& subgrid : knots.q) {
    for (const double q : subgrid) squares.push_back(q * q);
  }
  return squares;
}

class Planner {
 public:
  Planner(EvaluationSettings settings, BeyondLastX beyond)
      : settings_(std::move(settings)),
        beyond_(beyond),
        x_(settings_.knots->x, starts_with(settings_.interpolator, "log")),
        q2_(compute_q2_knots(*settings_.knots), starts_with(settings_.interpolator, "log")),
        cubic_(settings_.interpolator.find("cubic") != std::string::npos) {
    const std::size_t n_flavours = settings_.knots->flavours.size();
    std::size_t start = 0;
    for (const auto& subgrid : settings_.knots->q) {
      for (std::size_t j = 0; j < subgrid.size(); ++j)
        rows_.push_back({start + j * n_flavours, subgrid.size() * n_flavours});
      start += x_.knots().size() * subgrid.size() * n_flavours;
    }
  }

  const EvaluationSettings& settings() const { return settings_; }

  /// Returns the column of `flavour`, or -1 if the set lacks it.
  int find_flavour_column(int flavour) const {
    const std::vector<int>& flavours = settings_.knots->flavours;
    const auto found = std::find(flavours.begin(), flavours.end(), flavour == 0 ? 21 : flavour);
    return found == flavours.end() ? -1 : int(found - flavours.begin());
  }

  Plan build_plan(double x, double q, std::vector<Stencil>& stencils) const {
    if (!(x > 0 && x <= 1)) throw_input_error("x is ", x, ", but it must lie in (0, 1]");
    check_scale(q);
    const std::vector<double>& xs = x_.knots();
    const std::vector<double>& q2s = q2_.knots();
    double q2 = q * q;
    Plan plan{stencils.size()};
    if (x > xs.back()) {
      if (beyond_ == BeyondLastX::error && settings_.extrapolator != "nearest") {
        throw_input_error("x = ", x, " lies beyond the set's last knot, ", xs.back(),
                          "; choose beyond_last_x: zero or nearest");
      }
      plan.is_zero = beyond_ == BeyondLastX::zero;
      x = xs.back();
    }
    if (settings_.extrapolator != "continuation" && (x < xs[0] || q2 < q2s[0] || q2 > q2s.back())) {
      if (settings_.extrapolator == "error")
        throw_input_error("x = ", x, ", Q = ", q, " lies outside a grid that forbids extrapolation");
      x = std::max(x, xs[0]);
      q2 = std::clamp(q2, q2s[0], q2s.back());
    }

    std::array<double, 2> x_anchors{x, x}, q2_anchors{q2, q2};
    const auto compute_log_position = [](double value, const std::array<double, 2>& anchors) {
      return (std::log(value) - std::log(anchors[0])) / (std::log(anchors[1]) - std::log(anchors[0]));
    };
    if (x < xs[0]) {
      x_anchors = {xs[0], xs[1]};
      plan.low_x = true, plan.x_position = compute_log_position(x, x_anchors);
    }
    if (q2 > q2s.back()) {
      q2_anchors = {q2s.back(), q2s[q2s.size() - 2]};
      plan.q = Plan::Q::high, plan.q_position = compute_log_position(q2, q2_anchors);
    } else if (q2 < q2s[0]) {
      q2_anchors = {q2s[0], 1.01 * q2s[0]};
      plan.q = Plan::Q::low, plan.q_position = q2 / q2s[0];
    }
    for (int i = 0; i <= plan.low_x; ++i) {
      for (int j = 0; j <= (plan.q != Plan::Q::inside); ++j)
        stencils.push_back(build_stencil(x_anchors[i], q2_anchors[j]));
    }
    return plan;
  }

 private:
  struct Row {
    std::size_t start, x_stride;
  };

  Stencil build_stencil(double x, double q2) const {
    const AxisWeights q_weights = q2_.compute_weights(q2, cubic_);
    // A subgrid of two Q knots is linear in x too.
    const bool has_two_q_knots =
        q_weights.knot[0] == q_weights.knot[1] && q_weights.knot[2] == q_weights.knot[3];
    const AxisWeights x_weights = x_.compute_weights(x, cubic_ && !has_two_q_knots);
    Stencil result{{}, x_weights, q_weights};
    for (int j = 0; j < 4; ++j) {
      const Row& row = rows_[q_weights.knot[j]];
      for (int i = 0; i < 4; ++i)
        result.offset[j][i] = std::uint32_t(row.start + x_weights.knot[i] * row.x_stride);
    }
    return result;
  }

  EvaluationSettings settings_;
  BeyondLastX beyond_;
  Axis x_, q2_;
  bool cubic_;
  std::vector<Row> rows_;  ///< the layout of the values at each Q knot
};

[[noreturn]] inline void throw_non_finite_member(const PDFSet& set, Index member, double x, double q) {
  throw_input_error(set.info().name(), ": member ", member, " is not finite at x = ", x, ", Q = ", q,
                    "; the point is too far outside the grid, or the file is damaged");
}

}  // namespace pdfreweight

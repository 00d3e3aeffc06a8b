// With F = x f, x (P (x) f)(x) is the integral of P(z) F(x / z) over z from x to 1, and
//
//     P_qq = C_F [(1 + z^2) / (1 - z)_+ + 3/2 delta(1 - z)]        P_qg = T_R [z^2 + (1 - z)^2]
//     P_gg = 2 C_A [z / (1 - z)_+ + (1 - z) / z + z (1 - z)] + b0 delta(1 - z)
//     P_gq = C_F [1 + (1 - z)^2] / z
//
// A term g(z) / (1 - z)_+ gives the integral of (g(z) - g(1)) / (1 - z), plus g(1) ln(1 - x).
#include "convolution/splitting.hpp"

namespace pdfreweight {
namespace {

constexpr int n_active_flavours = 5, n_quarks = 2 * n_active_flavours, n_gauss_points = 48;
constexpr double c_f = 4.0 / 3, c_a = 3, t_r = 0.5, b0 = (11 * c_a - 4 * t_r * n_active_flavours) / 6;

struct GaussPoint {
  double position, weight;
};

/// The Gauss-Legendre rule on (0, 1), in ascending order, by Newton's method on the Legendre polynomial.
std::array<GaussPoint, n_gauss_points> compute_gauss_rule() {
  std::array<GaussPoint, n_gauss_points> rule;
  for (int i = 0; i < n_gauss_points; ++i) {
    double root = std::cos(std::acos(-1.0) * (i + 0.75) / (n_gauss_points + 0.5)), derivative = 0;
    for (int iteration = 0; iteration < 6; ++iteration) {
      double value = 1, previous = 0;
      for (int n = 1; n <= n_gauss_points; ++n) {
        const double next = ((2 * n - 1) * root * value - (n - 1) * previous) / n;
        previous = value, value = next;
      }
      derivative = n_gauss_points * (root * value - previous) / (root * root - 1);
      root -= value / derivative;
    }
    rule[i] = {(1 - root) / 2, 1 / ((1 - root * root) * derivative * derivative)};
  }
  return rule;
}

/// partons x members, where `partons` are the quarks and then the gluon. The rule is applied in ln z.
Matrix integrate_splitting(const ScaleEvaluator& evaluator, const std::vector<int>& partons, double x,
                           double q) {
  static const auto rule = compute_gauss_rule();
  const double log_x = std::log(x);
  std::vector<double> points{x};
  for (const GaussPoint& point : rule) points.push_back(std::exp(log_x * (1 - point.position)));
  const Matrix xf = evaluator.evaluate(partons, points, q);
  Matrix result = Matrix::Zero(n_quarks + 1, xf.cols());
  if (x == 1) return result;

  auto quarks = result.topRows(n_quarks);
  auto gluon = result.row(n_quarks);
  Matrix quarks_from_gluon = Matrix::Zero(1, xf.cols());
  double pole_coefficient = std::log1p(-x);
  for (int i = 0; i < n_gauss_points; ++i) {
    const double z = std::exp(log_x * rule[i].position), one_minus_z = -std::expm1(log_x * rule[i].position);
    const double dz = -log_x * z * rule[i].weight;
    const auto values = xf.middleRows((i + 1) * (n_quarks + 1), n_quarks + 1);
    quarks += dz * c_f * (1 + z * z) / one_minus_z * values.topRows(n_quarks);
    quarks_from_gluon += dz * t_r * (z * z + one_minus_z * one_minus_z) * values.row(n_quarks);
    gluon += dz * 2 * c_a * (z / one_minus_z + one_minus_z / z + z * one_minus_z) * values.row(n_quarks);
    gluon += dz * c_f * (1 + one_minus_z * one_minus_z) / z * values.topRows(n_quarks).colwise().sum();
    pole_coefficient -= dz / one_minus_z;
  }
  quarks += c_f * (2 * pole_coefficient + 1.5) * xf.topRows(n_quarks);
  quarks.rowwise() += quarks_from_gluon.row(0);
  gluon += (2 * c_a * pole_coefficient + b0) * xf.row(n_quarks);
  return result;
}

}  // namespace

Matrix evaluate_splitting(const ScaleEvaluator& evaluator, const std::vector<int>& flavours,
                          const std::vector<double>& x, double q) {
  const std::vector<int> partons{-5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 21};
  Matrix result = Matrix::Zero(x.size() * flavours.size(), evaluator.n_members());
  Index row = 0;
  for (const double node : x) {
    const Matrix values = integrate_splitting(evaluator, partons, node, q);
    for (const int flavour : flavours) {
      const auto found = std::find(partons.begin(), partons.end(), flavour);
      if (found != partons.end()) result.row(row) = values.row(found - partons.begin());
      ++row;
    }
  }
  return result;
}

}  // namespace pdfreweight

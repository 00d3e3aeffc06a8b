#include "lhapdf/coupling.hpp"

#include <algorithm>
#include <cmath>

#include "lhapdf/axis.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

/// Cubic in ln Q^2 inside the table, a power law below it, and constant above it.
Vector interpolate_coupling(const CouplingTable& table, const VectorView& q) {
  const Vector squares = table.q.cwiseAbs2();
  const Vector& values = table.values;
  const Axis axis({squares.begin(), squares.end()}, true);
  const Index next = std::upper_bound(squares.begin(), squares.end(), squares[0]) - squares.begin();
  const double power = std::log(values[next] / values[0]) / std::log(squares[next] / squares[0]);
  return q.cwiseAbs2().unaryExpr([&](double q2) {
    if (q2 < squares[0]) return values[0] * std::pow(q2 / squares[0], power);
    if (q2 >= squares[squares.size() - 1]) return values[values.size() - 1];
    const AxisWeights w = axis.compute_weights(q2, true);
    return w(values[w.knot[0]], values[w.knot[1]], values[w.knot[2]], values[w.knot[3]]);
  });
}

/// The expansion in 1 / ln(Q^2 / Lambda^2), to at most four loops.
double evaluate_loop_expansion(double log_ratio, int flavours, double loops) {
  // Rounded as in LHAPDF; the exact coefficients would differ from it in the ninth digit.
  const double f = flavours, l = std::log(log_ratio);
  const double b0 = 0.875352187 - 0.053051647 * f, b1 = 0.6459225457 - 0.0802126037 * f;
  const double b2 = 0.719864327 - 0.140904490 * f + 0.00303291339 * f * f;
  const double b3 = 1.172686 - 0.2785458 * f + 0.01624467 * f * f + 0.0000601247 * f * f * f;
  const double terms[] = {
      1, -b1 * l, b1 * b1 * (l * l - l - 1) + b0 * b2,
      -(b1 * b1 * b1 * (l * l * l - 2.5 * l * l - 2 * l + 0.5) + 3 * b0 * b1 * b2 * l - 0.5 * b0 * b0 * b3)};
  double sum = 0;
  for (int n = 0; n < 4 && n < loops; ++n) sum += terms[n] / std::pow(b0 * b0 * log_ratio, n);
  return sum / (b0 * log_ratio);
}

Vector compute_analytic_coupling(const PDFSet& set, Index member, const VectorView& q) {
  const auto find_setting = [&](const std::string& key) {
    const Header::Entry* prefixed_entry = set.find(member, "AlphaS_" + key);
    return prefixed_entry ? prefixed_entry : set.find(member, key);
  };
  const auto get_number_or = [](const Header::Entry* entry, double default_value) {
    return entry ? entry->number() : default_value;
  };
  const auto find_lambda = [&](int flavours) {
    return set.find(member, format_message("AlphaS_Lambda", flavours));
  };
  const auto get_threshold = [&](int flavours) {
    constexpr const char* quarks[] = {"Strange", "Charm", "Bottom"};
    constexpr double default_masses[] = {0.10, 1.29, 4.19};
    const std::string quark = quarks[flavours - 3];
    return get_number_or(find_setting("Threshold" + quark),
                         get_number_or(find_setting("M" + quark), default_masses[flavours - 3]));
  };
  const Header::Entry* scheme = find_setting("FlavorScheme");
  const bool is_fixed_scheme = scheme && to_lower_case(scheme->text()) == "fixed";
  const int max_flavours = int(std::clamp(get_number_or(find_setting("NumFlavors"), 5), 0.0, 6.0));
  const double loops = get_number_or(set.find(member, "AlphaS_OrderQCD"), 4);
  int lowest = 3, highest = 5;
  while (lowest <= 5 && !find_lambda(lowest)) ++lowest;
  while (highest > lowest && !find_lambda(highest)) --highest;
  if (lowest > max_flavours || lowest > 5) {
    throw_input_error(set.info().name(),
                      " has no usable coupling: give it AlphaS_Type ipol with a table, or an AlphaS_Lambda");
  }

  return q.unaryExpr([&](double scale) {
    int flavours = highest;
    while (flavours > lowest && get_threshold(flavours) >= scale) --flavours;
    flavours = is_fixed_scheme ? max_flavours : std::min(flavours, max_flavours);
    int lambda_flavours = flavours;
    while (!find_lambda(lambda_flavours)) --lambda_flavours;
    const double pole = find_lambda(lambda_flavours)->number();
    if (!(scale > pole && pole > 0))
      throw_input_error("alpha_s is not defined at Q = ", scale, " GeV, with Lambda = ", pole);
    return loops == 0 ? 0.118 : evaluate_loop_expansion(2 * std::log(scale / pole), flavours, loops);
  });
}

}  // namespace

std::string get_coupling_type(const PDFSet& set, Index member) {
  const Header::Entry* type = set.find(member, "AlphaS_Type");
  return type ? to_lower_case(type->text()) : "analytic";
}

CouplingTable read_coupling_table(const PDFSet& set, Index member) {
  const Header::Entry *scales = set.find(member, "AlphaS_Qs"), *values = set.find(member, "AlphaS_Vals");
  if (!scales || !values)
    throw_input_error(set.info().file().string(), ": AlphaS_Type ipol needs AlphaS_Qs and AlphaS_Vals");
  CouplingTable table{scales->numbers(), values->numbers()};
  const Index n = table.q.size();
  if (n != table.values.size()) {
    throw_input_error(values->place, ": there are ", table.values.size(), " AlphaS_Vals for ", n,
                      " AlphaS_Qs, so the coupling cannot be evaluated; correct the table");
  }
  if (n < 2 || table.q[0] <= 0 || table.q[0] == table.q[n - 1] ||
      !std::is_sorted(table.q.begin(), table.q.end())) {
    throw_input_error(scales->place, ": AlphaS_Qs must be at least two, positive and increasing");
  }
  if (!has_representable_squares(table.q[0], table.q[n - 1]))
    throw_input_error(scales->place, ": AlphaS_Qs must lie between 1e-150 and 1e150 GeV");
  if (table.values.minCoeff() <= 0) throw_input_error(values->place, ": AlphaS_Vals must be positive");
  return table;
}

Matrix PDFSet::alpha_s(const VectorView& q) const {
  for (const double scale : q) check_scale(scale);
  const auto has_member_settings = [](const Member& member) {
    const auto& entries = member.header.entries();
    return std::any_of(entries.begin(), entries.end(), [](const Header::Entry& entry) {
      return entry.key != "PdfType" && entry.key != "Format" && entry.key != "ParamVal" &&
             entry.key != "FromMCReplica";
    });
  };
  Matrix result(members_.size(), q.size());
  for (Index member = 0; member < result.rows(); ++member) {
    const std::string type = get_coupling_type(*this, member);
    if (member > 0 && !has_member_settings(members_[member]) && !has_member_settings(members_[member - 1])) {
      result.row(member) = result.row(member - 1);
    } else if (type == "ipol") {
      result.row(member) = interpolate_coupling(read_coupling_table(*this, member), q);
    } else if (type == "analytic") {
      result.row(member) = compute_analytic_coupling(*this, member, q);
    } else {
      throw_input_error(info_.name(), " has the AlphaS_Type '", type,
                        "', but only ipol and analytic can be evaluated; use LHAPDF for it");
    }
    if (!result.row(member).allFinite()) {
      throw_input_error(info_.name(), ": alpha_s of member ", member,
                        " is not finite; check its AlphaS entries, and the values of Q");
    }
  }
  return result;
}

}  // namespace pdfreweight

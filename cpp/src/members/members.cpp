#include "pdfreweight/members.hpp"

#include <array>
#include <cmath>

#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

constexpr std::array<std::string_view, 4> type_names = {"", "hessian", "symmhessian", "replicas"};

ErrorType parse_core(std::string_view name, std::string_view error_type) {
  for (std::size_t i = 0; i < type_names.size(); ++i) {
    if (name == type_names[i]) return ErrorType(i);
  }
  if (name == "replica") return ErrorType::replicas;  // the spelling in LHAPDF's example set
  throw_input_error("unknown error type '", error_type,
                    "'; give `error_type`, which must start with hessian, symmhessian or replicas");
}

}  // namespace

double standard_deviations(double confidence_level) {
  if (!(confidence_level > 1 && confidence_level < 100)) {
    throw_input_error("the confidence level is ", confidence_level,
                      "; give a percentage above 1 and below 100, such as 90");
  }
  // Newton's method on erfc(z / sqrt 2) = tail, which is convex and so converges from z = 0.
  const double tail = 1 - confidence_level / 100;
  double z = 0;
  for (double step = 1; step > 1e-14 * z;) {
    step = (std::erfc(z * M_SQRT1_2) - tail) / (M_2_SQRTPI * M_SQRT1_2 * std::exp(-z * z / 2));
    z += step;
  }
  return z;
}

void MemberLayout::parse_error_type(std::string_view error_type) {
  const std::string text = to_lower_case(trim_whitespace(error_type));
  const std::vector<std::string_view> groups = split_text(text, '+');
  type_ = parse_core(trim_whitespace(groups[0]), error_type);
  variation_text_ = text.substr(groups[0].size());
  for (std::size_t group = 1; group < groups.size(); ++group) {
    for (std::string_view term : split_text(groups[group], '*')) {
      term = trim_whitespace(term);
      const bool mirrored = starts_with(term, "$"), has_one_member = mirrored || starts_with(term, "#");
      if (has_one_member) term.remove_prefix(1);
      if (term.empty()) throw_input_error("the error type '", error_type, "' has a variation without a name");
      variations_.insert(variations_.end(), has_one_member ? 1 : 2,
                         {std::string(term), 0, int(group), mirrored});
    }
  }
}

MemberLayout::MemberLayout(std::string_view error_type, Index n_members,
                           std::optional<double> confidence_level)
    : confidence_level_(confidence_level) {
  parse_error_type(error_type);
  if (n_members > max_members)
    throw_input_error(n_members, " members are more than the limit of ", max_members);
  n_core_ = n_members - 1 - Index(variations_.size());
  if (n_core_ < 0) {
    throw_input_error(n_members, " members are too few for the error type '", error_type,
                      "', which needs at least ", 1 + variations_.size());
  }
  if (type_ == ErrorType::hessian && n_core_ % 2 != 0) {
    throw_input_error("the error type '", error_type, "' needs error members in pairs, but ", n_members,
                      " members leave ", n_core_, "; a member is missing, or the error type is symmhessian");
  }
  for (std::size_t i = 0; i < variations_.size(); ++i) variations_[i].member = 1 + n_core_ + Index(i);
  if (type_ == ErrorType::replicas) confidence_level_ = one_sigma;
  if (confidence_level_) standard_deviations(*confidence_level_);
}

MemberLayout MemberLayout::with_core(ErrorType type, Index n_core,
                                     std::optional<double> confidence_level) const {
  return {std::string(type_names[std::size_t(type)]) + variation_text_,
          1 + n_core + Index(variations_.size()), confidence_level};
}

MemberLayout MemberLayout::with_directions(std::string_view error_type, Index n_directions,
                                           std::optional<double> confidence_level) {
  if (n_directions < 1 || n_directions > max_members)
    throw_input_error("the number of eigenvectors is ", n_directions,
                      "; it must be positive, and a set has at most ", max_members, " members");
  MemberLayout layout;
  layout.parse_error_type(error_type);
  return layout.with_core(layout.type_, n_directions * layout.members_per_direction(), confidence_level);
}

MemberLayout MemberLayout::leading(Index n_members) const {
  if (n_members > 1 + n_core_) return *this;
  return {type_names[std::size_t(type_)], n_members, confidence_level_};
}

std::string MemberLayout::error_type() const {
  return std::string(type_names[std::size_t(type_)]) + variation_text_;
}

double MemberLayout::rescaling_to(double confidence_level) const {
  if (!confidence_level_) {
    throw_input_error(
        "cannot rescale to ", confidence_level,
        "%: the members' own confidence level is not known; give confidence_level to the prior");
  }
  return standard_deviations(confidence_level) / standard_deviations(*confidence_level_);
}

std::string MemberLayout::role(Index member) const {
  if (member < 0 || member >= n_members())
    throw_input_error("there is no member ", member, " among ", n_members());
  if (member == 0) return "central";
  if (member > n_core_) return "variation " + variations_[member - n_core_ - 1].name;
  if (type_ == ErrorType::hessian)
    return format_message("eigenvector ", (member + 1) / 2, member % 2 ? '+' : '-');
  if (type_ == ErrorType::symmhessian) return format_message("eigenvector ", member);
  return format_message(type_ == ErrorType::replicas ? "replica " : "member ", member);
}

}  // namespace pdfreweight

// The roles of a set's members, and the uncertainties that follow from them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pdfreweight/execution.hpp"

namespace pdfreweight {

enum class ErrorType {
  none,         ///< unrelated members, with no uncertainty
  hessian,      ///< a pair of members for each eigenvector
  symmhessian,  ///< one member for each eigenvector
  replicas,
};

constexpr double one_sigma = 68.26894921370859;  // percent

/// The half-width, in standard deviations, of the central Gaussian interval at `confidence_level` percent:
/// 1.645 for 90.
PDFREWEIGHT_API double standard_deviations(double confidence_level);

/// Member 0 is central. The core members follow, and then the parameter variations, such as those of alpha_s.
class PDFREWEIGHT_API MemberLayout {
 public:
  struct Variation {
    std::string name;
    Index member;
    int group;      ///< the members of a group form one envelope
    bool mirrored;  ///< applies with both signs around the central value
  };

  static constexpr Index max_members = 10000;  // LHAPDF's file names have four digits

  MemberLayout() = default;

  /// `error_type` is LHAPDF's, in any letter case: "core(+term(*term)*)*", or empty for none. A term takes
  /// two members, or one if it starts with '#' (one-sided) or '$' (mirrored). Replicas are at one sigma.
  MemberLayout(std::string_view error_type, Index n_members, std::optional<double> confidence_level = {});

  /// A layout with `n_directions` eigenvectors or replicas, and the parameter variations of `error_type`.
  static MemberLayout with_directions(std::string_view error_type, Index n_directions,
                                      std::optional<double> confidence_level = {});

  /// The layout of the first `n_members`, if those include no parameter variation; otherwise the full layout.
  MemberLayout leading(Index n_members) const;

  /// A layout with the same parameter variations and different core members.
  MemberLayout with_core(ErrorType type, Index n_core, std::optional<double> confidence_level) const;

  ErrorType type() const { return type_; }
  std::string error_type() const;
  Index n_members() const { return 1 + n_core_ + Index(variations_.size()); }
  Index n_core() const { return n_core_; }
  Index members_per_direction() const { return type_ == ErrorType::hessian ? 2 : 1; }
  const std::vector<Variation>& variations() const { return variations_; }
  std::optional<double> confidence_level() const { return confidence_level_; }

  /// The factor that converts uncertainties from the members' confidence level to `confidence_level`.
  double rescaling_to(double confidence_level) const;

  /// "central", "eigenvector 3+", "replica 7", "variation as", ...
  std::string role(Index member) const;

 private:
  void parse_error_type(std::string_view error_type);

  ErrorType type_ = ErrorType::none;
  Index n_core_ = 0;
  std::vector<Variation> variations_;
  std::string variation_text_;
  std::optional<double> confidence_level_;
};

/// One entry for each observable. Variations are added in quadrature.
struct Uncertainty {
  Vector central;    ///< member 0, or the mean of the replicas
  Vector plus;       ///< paper 2, Eq. (11)
  Vector minus;      ///< likewise, as a positive number
  Vector symmetric;  ///< paper 2, Eq. (10); for replicas, the standard deviation
};

/// `values` is members x observables. Without `confidence_level` (percent), the set's own is kept.
PDFREWEIGHT_API Uncertainty uncertainty(const MemberLayout& layout, const MatrixView& values,
                                        std::optional<double> confidence_level = {});

/// Two rows: the lower and the upper bound. For replicas these are quantiles, which need not enclose the
/// mean, and parameter variations are excluded. Otherwise they are central - minus and central + plus.
PDFREWEIGHT_API Matrix interval(const MemberLayout& layout, const MatrixView& values,
                                std::optional<double> confidence_level = {});

/// The correlation of each column of `a` with each of `b`, from the core members. It is 0 for an observable
/// that does not vary.
PDFREWEIGHT_API Matrix correlation(const MemberLayout& layout, const MatrixView& a, const MatrixView& b,
                                   const Execution& execution = {});

}  // namespace pdfreweight

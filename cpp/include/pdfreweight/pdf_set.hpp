// LHAPDF sets: lookup, loading, and evaluation of all members at once.
#pragma once

#include <cstdint>
#include <filesystem>

#include "pdfreweight/header.hpp"
#include "pdfreweight/mixing_matrix.hpp"
#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// A tolerance that was recorded in the set by this library, or that the catalogue has for its name.
struct KnownTolerance {
  Vector delta_chi2;  ///< from member 1 on; may have fewer entries than there are core members
  Index n_own = 0;    ///< later members belong to a baseline set, and are not fitted by default
  std::string origin;
};

/// A set's .info file.
class PDFREWEIGHT_API SetInfo {
 public:
  /// `error_type`, if not empty, is used in place of the file's.
  explicit SetInfo(const std::filesystem::path& file, std::string_view error_type = {});

  const std::filesystem::path& file() const { return file_; }
  std::string name() const { return file_.stem().string(); }
  const Header& header() const { return header_; }
  const MemberLayout& layout() const { return layout_; }
  bool error_type_was_given() const { return error_type_was_given_; }
  std::optional<KnownTolerance> known_tolerance() const;

 private:
  friend class PDFSet;

  std::filesystem::path file_;
  Header header_;
  MemberLayout layout_;
  bool error_type_was_given_;
};

/// Values are stored as in the file: by subgrid, then x, then Q, then flavour.
struct PDFREWEIGHT_API Knots {
  std::vector<double> x;
  std::vector<std::vector<double>> q;  ///< in GeV, for each subgrid
  std::vector<int> flavours;           ///< PDG ids; the gluon is 21

  Index n_values() const;
  bool operator==(const Knots& other) const {
    return x == other.x && q == other.q && flavours == other.flavours;
  }
};

struct Member {
  Header header;
  std::shared_ptr<const Knots> knots;  ///< one object for all members that have member 0's knots
  std::shared_ptr<const double> values;
  int digits = 0;  ///< the maximum number of significant digits of the values in the file
};

/// Reads one lhagrid1 file.
PDFREWEIGHT_API Member read_member(const std::filesystem::path& file);

/// Returns the .info file of a set. `name_or_path` is that file, the set's directory or its name. A name is
/// looked up in LHAPDF_DATA_PATH (or else LHAPATH), then in `extra_directories`, then in the active conda
/// environment.
PDFREWEIGHT_API std::filesystem::path find_set(
    const std::string& name_or_path, const std::vector<std::filesystem::path>& extra_directories = {});

struct PriorOptions {
  /// Empty fields default to the set's known tolerance, and to the steps in ParamVal.
  Tolerances tolerances;
  std::optional<Index> n_directions;
  /// By default the proton baseline of a nuclear set is not updated, but its uncertainty counts in the fit.
  /// Holding it fixed suits only observables in which it cancels, such as a ratio to the proton.
  bool fit_baseline = false, fix_baseline = false;
};

/// The treatment of an x between the last knot and 1.
enum class BeyondLastX { error, zero, nearest };

class PDFREWEIGHT_API PDFSet {
 public:
  explicit PDFSet(SetInfo info, const Execution& execution = {});
  explicit PDFSet(const std::string& name_or_path, const Execution& execution = {})
      : PDFSet(SetInfo(find_set(name_or_path)), execution) {}

  const SetInfo& info() const { return info_; }
  const std::vector<Member>& members() const { return members_; }

  /// Looks up `key` in the member's header, then in the set's.
  const Header::Entry* find(Index member, std::string_view key) const;

  /// A hash of the member count and a strided sample of each member's values. It does not depend on the name,
  /// the path or the platform.
  std::uint64_t fingerprint() const;

  /// Returns the layout. Throws InputError if it is symmhessian but the members mirror each other in pairs.
  const MemberLayout& checked_layout() const;

  /// Throws InputError if the tolerance is neither in `options` nor known for the set. There is no default.
  Prior prior(PriorOptions options = {}) const;

  /// x f(x, Q) as members x points, with each member's interpolator, extrapolator and positivity floor, as in
  /// LHAPDF. Flavour 0 is the gluon, and a flavour that the set lacks is zero.
  Matrix xf(const std::vector<int>& flavours, const VectorView& x, const VectorView& q,
            BeyondLastX beyond = BeyondLastX::error, const Execution& execution = {}) const;

  /// The coupling as members x points, for AlphaS_Type ipol or analytic.
  Matrix alpha_s(const VectorView& q) const;

  /// A set in memory, with a member for each row of coefficients and no error type.
  PDFSet mixed(const MixingMatrix& coefficients, const Execution& execution = {}) const;

 private:
  SetInfo info_;
  std::vector<Member> members_;
};

}  // namespace pdfreweight

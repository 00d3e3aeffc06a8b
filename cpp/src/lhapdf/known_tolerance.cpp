// LHAPDF records no tolerance, and a default of 1 would overweight new data by a factor of 100 for a CT set.
#include "lhapdf/known_tolerance.hpp"

#include <fnmatch.h>

#include <cmath>

#include "lhapdf/keys.hpp"
#include "pdfreweight/pdf_set.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

struct Family {
  const char* names;  ///< shell patterns, separated by spaces
  ErrorType error_type;
  Index n_members;
  double delta_chi2;
  const char* origin;  ///< the fit; whether the value is global, an average or a convention; the source
  Index n_baseline = 0;
  double baseline_delta_chi2 = 0;
};

constexpr ErrorType hessian = ErrorType::hessian, symmhessian = ErrorType::symmhessian;
constexpr const char* msht20_origin = "MSHT20, approximate average, second-hand from arXiv:2309.09581";
constexpr const char* pdf4lhc21_origin = "PDF4LHC21, a convention, arXiv:2309.09581";

// Both the name and the member count must match, so that derived sets do not inherit a value. CT's tolerance
// is nominal: its second-tier penalties place some members at a smaller chi2 increase.
constexpr Family catalogue[] = {
    {"cteq66", hessian, 45, 100, "CTEQ6.6, global, arXiv:1402.6623"},
    {"CT14nlo CT14nnlo", hessian, 57, 100, "CT14, global, arXiv:1903.09832"},
    {"CT18NLO CT18NNLO CT18[AXZ]NLO CT18[AXZ]NNLO", hessian, 59, 100,
     "CT18, global, taken from CT14, arXiv:1903.09832"},
    {"CT18AsNNLO", hessian, 67, 64.3,
     "CT18As, average of 20.8 to 99.8, from a copy of ePump's tolerance file"},
    {"MSHT20nnlo_as118 MSHT20nlo_as118 MSHT20nlo_as120", hessian, 65, 10, msht20_origin},
    {"MSHT20lo_as130", hessian, 61, 10, msht20_origin},
    {"PDF4LHC21_40", symmhessian, 41, 10, pdf4lhc21_origin},
    {"PDF4LHC21_40_pdfas", symmhessian, 43, 10, pdf4lhc21_origin},
    {"EPPS16nlo_CT14nlo_[A-Z]*[0-9]", hessian, 97, 52, "EPPS16, global, arXiv:1903.09832", 56, 100},
    {"EPPS21nlo_CT18Anlo_[A-Z]*[0-9]", hessian, 107, 33, "EPPS21, global, second-hand from arXiv:2309.09581",
     58, 100},
};

struct Suggestion {
  const char* names;
  const char* value;
  const char* reference;  ///< where the user can verify the value
};

// None of these values was read in its reference.
constexpr Suggestion suggestions[] = {
    {"CT10 CT10nlo CT10nnlo", "100 (global)", "arXiv:1007.2241"},
    {"MMHT2014*68cl MMHT2014*68clas118", "about 10 (an average over the members)", "arXiv:1412.3989"},
    {"HERAPDF20_*_EIG", "1 (global)", "arXiv:1506.06042"},
    {"ABMP16_[345]_nnlo", "1 (global)", "arXiv:1701.05838"},
    {"ATLASpdf21_T1", "1 (global)", "arXiv:2112.11266"},
    {"ATLASpdf21_T3", "9 (global)", "arXiv:2112.11266"},
    {"NNPDF*_hessian NNPDF*_hessian_pdfas", "1 (a convention for converted replicas)", "arXiv:1505.06736"},
    {"PDF4LHC15_n*lo_30 PDF4LHC15_n*lo_100 PDF4LHC15_n*lo_30_pdfas PDF4LHC15_n*lo_100_pdfas",
     "9 (a convention)", "arXiv:1810.03639"},
    {"PDF4LHC21_40_nf4 PDF4LHC21_40_pdfas_nf4", "10 (the convention for PDF4LHC21_40)", "arXiv:2309.09581"},
    {"CJ15lo CJ15nlo", "1 or 2.71 (global)", "arXiv:1602.03154"},
    {"nCTEQ15_* nCTEQ15FullNuc_*", "35 (global)", "arXiv:1509.00792"},
    {"TUJU19_* TUJU21_*", "50 for nuclei (global)", "arXiv:1908.03355"},
};

bool matches_any_pattern(std::string_view patterns, const std::string& name) {
  for (const std::string_view pattern : split_text(patterns, ' ')) {
    if (fnmatch(std::string(pattern).c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

bool matches_family(const Family& family, const std::string& name) {
  if (family.n_baseline > 0 && split_text(name, '_').size() != 3) return false;  // only a nucleus may follow
  return matches_any_pattern(family.names, name);
}

std::optional<KnownTolerance> read_recorded_tolerance(const Header& header, const MemberLayout& layout) {
  const Header::Entry* format = header.find(keys::format);
  if (format->number() > keys::format_version) {
    throw_input_error(format->place,
                      ": the set was written by a newer pdfreweight; upgrade to read its tolerance");
  }
  const Header::Entry *values = header.find(keys::delta_chi2),
                      *own_members_entry = header.find(keys::own_members);
  if (!values) return std::nullopt;
  const Vector delta_chi2 = values->numbers();
  const double n_own = own_members_entry ? own_members_entry->number() : double(delta_chi2.size());
  if (delta_chi2.size() > layout.n_core() || n_own < 1 || n_own > double(delta_chi2.size())) {
    throw_input_error(values->place, ": ", keys::delta_chi2, " does not match the set's ", layout.n_core(),
                      " error members; if the set was edited, remove the line and give the tolerance");
  }
  return KnownTolerance{delta_chi2, Index(n_own), "recorded in the set"};
}

}  // namespace

std::optional<KnownTolerance> SetInfo::known_tolerance() const {
  if (header_.find(keys::format)) return read_recorded_tolerance(header_, layout_);
  for (const Family& family : catalogue) {
    if (layout_.type() != family.error_type || layout_.n_members() != family.n_members) continue;
    if (!matches_family(family, name())) continue;
    Vector delta_chi2 = Vector::Constant(layout_.n_core(), family.delta_chi2);
    delta_chi2.tail(family.n_baseline).setConstant(family.baseline_delta_chi2);
    return KnownTolerance{delta_chi2, layout_.n_core() - family.n_baseline,
                          format_message("catalogue: ", family.origin)};
  }
  return std::nullopt;
}

std::string format_tolerance_suggestion(const std::string& name) {
  for (const Suggestion& suggestion : suggestions) {
    if (!matches_any_pattern(suggestion.names, name)) continue;
    return format_message(". An unconfirmed value for this set is ", suggestion.value, "; verify it in ",
                          suggestion.reference);
  }
  return {};
}

}  // namespace pdfreweight

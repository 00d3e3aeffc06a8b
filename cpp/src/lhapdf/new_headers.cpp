#include "lhapdf/new_headers.hpp"

#include <algorithm>
#include <set>

#include "lhapdf/coupling.hpp"
#include "lhapdf/keys.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

/// Parameters that a fit may vary from member to member, as ABMP does.
bool is_physical_parameter(std::string_view key) {
  return key == "AlphaS_MZ" || key == "AlphaS_Vals" || key == "AlphaS_Reference" ||
         starts_with(key, "AlphaS_Lambda") || key == "MCharm" || key == "MBottom" || key == "MTop";
}

bool is_equal_in_all_members(const PDFSet& source, Index n_members, const std::string& key) {
  const Header::Entry* first = source.find(0, key);
  for (Index member = 1; member < n_members; ++member) {
    const Header::Entry* entry = source.find(member, key);
    if (entry != first && !(entry && first && entry->items == first->items)) return false;
  }
  return true;
}

/// Members x numbers.
Matrix read_parameter_values(const PDFSet& source, Index n_members, const std::string& key) {
  Matrix values;
  for (Index member = 0; member < n_members; ++member) {
    const Header::Entry* entry = source.find(member, key);
    const Vector numbers = entry ? entry->numbers() : Vector();
    if (member == 0) values.resize(n_members, numbers.size());
    if (numbers.size() == 0 || numbers.size() != values.cols() ||
        (key == "AlphaS_Vals" && read_coupling_table(source, member).q != read_coupling_table(source, 0).q)) {
      throw_input_error(source.info().name(), ": ", key, " of member ", member,
                        " is missing or has different knots from member 0's, so they cannot be combined");
    }
    values.row(member) = numbers;
  }
  return values;
}

/// The coefficient of each unfitted member in its successor.
Vector get_carried_scales(const Mixing& mixing) {
  const MixingMatrix& matrix = mixing.coefficients;
  Vector scales(mixing.n_carried);
  for (Index i = 1; i <= scales.size(); ++i)
    scales[scales.size() - i] = matrix(matrix.rows() - i, matrix.cols() - i);
  return scales;
}

void mix_parameters(const PDFSet& source, const Mixing& mixing, NewHeaders& headers) {
  // Variations keep their own parameters, unless they are rescaled or fitted.
  const Index n_old = mixing.coefficients.cols(), n = mixing.n_carried;
  const bool keeps_unfitted_parameters =
      (get_carried_scales(mixing).array() == 1).all() && mixing.coefficients.row(0).tail(n).isZero(0);
  const Index n_mixed = keeps_unfitted_parameters ? n_old - n : n_old;
  std::set<std::string> keys;
  for (Index member = 0; member < n_mixed; ++member) {
    for (const Header::Entry& entry : source.members()[member].header.entries()) keys.insert(entry.key);
  }
  for (const std::string& key : keys) {
    if (!is_physical_parameter(key) || is_equal_in_all_members(source, n_mixed, key)) continue;
    const Matrix values = mixing.apply(read_parameter_values(source, n_old, key));
    for (Index member = 0; member < values.rows(); ++member) {
      if (key == "AlphaS_Vals") {
        headers.members[member].set_numbers(key, values.row(member));
      } else {
        headers.members[member].set_number(key, values(member, 0));
      }
    }
    headers.set.set(*headers.members[0].find(key));
  }
}

std::vector<Header> build_member_headers(const PDFSet& source, const Mixing& mixing) {
  const Index n_old = mixing.coefficients.cols(), n_new = mixing.coefficients.rows();
  // A new error member combines several old members, so it inherits only the entries that they all share.
  Header common;
  for (const Header::Entry& entry : source.members()[0].header.entries()) {
    if (is_equal_in_all_members(source, n_old - mixing.n_carried, entry.key)) common.set(entry);
  }
  common.erase(keys::step);
  common.set_text("PdfType", mixing.layout.type() == ErrorType::replicas ? "replica" : "error");

  std::vector<Header> headers(n_new, common);
  headers[0] = source.members()[0].header;
  if (mixing.n_carried < n_new - 1) headers[0].set_text("PdfType", "central");
  for (Index i = 0; i < mixing.tolerances.steps.size(); ++i)
    headers[i + 1].set_number(keys::step, mixing.tolerances.steps[i]);
  for (Index i = 1; i <= mixing.n_carried; ++i) headers[n_new - i] = source.members()[n_old - i].header;
  for (Header& header : headers) header.set_text("Format", "lhagrid1");
  return headers;
}

/// Records the new members' tolerances, followed by the known tolerances of the unfitted core members.
void record_tolerances(const SetInfo& source, const Mixing& mixing, Header& header) {
  const Index n_new = mixing.coefficients.rows() - 1 - mixing.n_carried;
  const Index n_old = mixing.coefficients.cols() - 1 - mixing.n_carried;
  header.erase(keys::delta_chi2);
  header.erase(keys::own_members);
  if (mixing.tolerances.delta_chi2.size() != n_new) return;
  const KnownTolerance known = source.known_tolerance().value_or(KnownTolerance{});
  const Index n_carried = std::max<Index>(0, known.delta_chi2.size() - n_old);
  if (n_new + n_carried == 0) return;
  Vector delta_chi2(n_new + n_carried);
  // The tolerance of an unfitted member scales with the square of its offset.
  const Vector scales = get_carried_scales(mixing).head(n_carried);
  delta_chi2 << mixing.tolerances.delta_chi2,
      known.delta_chi2.tail(n_carried).cwiseProduct(scales.cwiseAbs2());
  header.set_numbers(keys::delta_chi2, delta_chi2);
  header.set_number(keys::own_members,
                    double(n_new - mixing.n_baseline + std::max<Index>(0, known.n_own - n_old)));
}

Header build_set_header(const PDFSet& source, const Mixing& mixing) {
  const SetInfo& info = source.info();
  const MemberLayout& layout = mixing.layout;
  Header header = info.header();
  header.erase("SetIndex");
  header.set_text("Format", "lhagrid1");
  header.set_number("NumMembers", double(layout.n_members()));
  if (!header.find("DataVersion")) header.set_number("DataVersion", 1);
  const std::vector<int>& flavours = source.members()[0].knots->flavours;
  const Header::Entry* flavours_entry = header.find("Flavors");
  if (!flavours_entry || flavours_entry->items.size() != flavours.size() ||
      (flavours_entry->numbers().array() == 0).any()) {
    header.set_numbers("Flavors",
                       Eigen::Map<const Eigen::VectorXi>(flavours.data(), flavours.size()).cast<double>());
  }
  const Header::Entry* error_type = header.find("ErrorType");
  if (layout.error_type() != (error_type ? to_lower_case(error_type->text()) : "") &&
      layout.type() != ErrorType::none) {
    header.set({"ErrorType", Header::Entry::Kind::plain, {layout.error_type()}, {}});
  }
  if (layout.type() == ErrorType::replicas && info.layout().type() != ErrorType::replicas) {
    header.erase("ErrorConfLevel");
  } else if (layout.confidence_level() && (layout.confidence_level() != info.layout().confidence_level() ||
                                           layout.type() != info.layout().type())) {
    header.set_number("ErrorConfLevel", *layout.confidence_level());
  }

  record_tolerances(info, mixing, header);
  header.set_number(keys::format, keys::format_version);
  if (!mixing.description.empty()) {
    Header::Entry history{keys::history, Header::Entry::Kind::list, {}, {}};
    if (const Header::Entry* previous_history = header.find(keys::history))
      history.items = previous_history->items;
    history.items.push_back(info.name() + ": " + mixing.description);
    header.set(history);
    header.set_text("SetDesc", info.name() + " after " + mixing.description + " (pdfreweight)");
  }
  return header;
}

}  // namespace

NewHeaders build_new_headers(const PDFSet& source, const Mixing& mixing) {
  // LHAPDF would load an invalid coupling table and fail only on evaluation.
  for (Index member = 0; member < mixing.coefficients.cols(); ++member) {
    const Header& member_header = source.members()[member].header;
    const bool is_new_table =
        member == 0 || member_header.find("AlphaS_Qs") || member_header.find("AlphaS_Vals");
    if (is_new_table && get_coupling_type(source, member) == "ipol") read_coupling_table(source, member);
  }
  NewHeaders headers{build_set_header(source, mixing), build_member_headers(source, mixing)};
  mix_parameters(source, mixing, headers);
  return headers;
}

}  // namespace pdfreweight

#include "lhapdf/set_info.hpp"

#include <cmath>

#include "io/files.hpp"
#include "lhapdf/member_parser.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

/// `error_type`, if not empty, overrides the file's.
MemberLayout parse_layout(const SetInfo& info, std::string_view error_type, Index n_members) {
  const Header::Entry *type_entry = error_type.empty() ? info.header().find("ErrorType") : nullptr,
                      *confidence_level_entry = info.header().find("ErrorConfLevel");
  std::string type_text(error_type);
  if (type_entry && to_lower_case(type_entry->text()) != "unknown") type_text = type_entry->text();
  const double confidence_level = confidence_level_entry && confidence_level_entry->number() > 0
                                      ? confidence_level_entry->number()
                                      : one_sigma;
  try {
    return {type_text, n_members, confidence_level};
  } catch (const InputError& error) {
    throw_input_error(type_entry ? type_entry->place : info.file().string(), ": ", error.what());
  }
}

}  // namespace

SetInfo::SetInfo(const fs::path& file, std::string_view error_type)
    : file_(fs::absolute(file)), error_type_was_given_(!error_type.empty()) {
  std::string buffer;
  header_ = Header::parse(read_file(file, Header::max_bytes, buffer), file.string());

  check_grid_format(header_);
  const Header::Entry* count_entry = header_.find("NumMembers");
  if (!count_entry)
    throw_input_error(file.string(), ": NumMembers is missing; add it, counting the central member");
  const double n_members = count_entry->number();
  if (n_members != std::trunc(n_members) || n_members < 1 || n_members > MemberLayout::max_members) {
    throw_input_error(count_entry->place, ": NumMembers is ", n_members,
                      ", but it must be a whole number from 1 to ", MemberLayout::max_members);
  }

  try {
    layout_ = parse_layout(*this, error_type, Index(n_members));
  } catch (const InputError&) {
    if (error_type_was_given_) throw;
    layout_ = MemberLayout("", Index(n_members), one_sigma);  // see check_declared_layout
  }
}

void check_declared_layout(const SetInfo& info) {
  if (info.layout().type() == ErrorType::none) parse_layout(info, "", info.layout().n_members());
}

}  // namespace pdfreweight

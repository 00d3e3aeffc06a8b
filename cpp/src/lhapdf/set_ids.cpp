#include "lhapdf/set_ids.hpp"

#include <algorithm>
#include <map>

#include "pdfreweight/pdf_set.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

/// Returns the entry with the largest ID up to `id`. Each line of an index is "ID NAME VERSION".
std::optional<SetMember> search_index_files(Index id, const std::vector<fs::path>& directories) {
  std::optional<SetMember> nearest;
  std::string buffer;
  for (const fs::path& directory : directories) {
    std::error_code error;
    const fs::path file = directory / "pdfsets.index";
    if (!fs::is_regular_file(file, error)) continue;
    for (std::string_view line : split_text(read_file(file, Header::max_bytes, buffer), '\n')) {
      const auto pop_field = [&line] {
        line = trim_whitespace(line);
        const std::string_view field = line.substr(0, line.find_first_of(" \t"));
        line.remove_prefix(field.size());
        return field;
      };
      const std::optional<Index> first_id = parse_decimal_index(pop_field());
      const std::string_view name = pop_field();
      if (first_id && *first_id <= id && is_plain_word(name) &&
          (!nearest || id - *first_id < nearest->member))
        nearest = SetMember{std::string(name), id - *first_id};
    }
  }
  return nearest;
}

/// Returns the member of the set in `set_directory` that has the ID `id`. `first_id` overrides its SetIndex.
std::optional<Index> find_member_by_id(Index id, const fs::path& set_directory,
                                       std::optional<Index> first_id = {}) {
  std::error_code error;
  const fs::path file = set_directory / (set_directory.filename().string() + ".info");
  if (!fs::is_regular_file(file, error)) return std::nullopt;
  try {
    const SetInfo info(file);
    const Header::Entry* entry = info.header().find("SetIndex");
    if (!first_id && entry) first_id = parse_decimal_index(entry->text());
    if (first_id && id >= *first_id && id - *first_id < info.layout().n_members()) return id - *first_id;
  } catch (const InputError&) {
    // A damaged set must not prevent the lookup of another one.
  }
  return std::nullopt;
}

}  // namespace

std::optional<Index> parse_decimal_index(std::string_view text) {
  if (text.empty() || text.size() > 9 || text.find_first_not_of("0123456789") != text.npos)
    return std::nullopt;
  return std::stol(std::string(text));
}

std::optional<SetMember> resolve_set_id(Index id, const std::vector<fs::path>& directories) {
  const std::optional<SetMember> listed = search_index_files(id, directories);
  // The index takes precedence, because a derived set may retain the SetIndex of its source.
  if (listed && listed->member == 0) return listed;

  // The names of the installed sets that contain `id`, by its member number in them.
  std::map<Index, std::vector<std::string>> candidates;
  for (const fs::path& directory : directories) {
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(directory, error)) {
      if (const auto member = find_member_by_id(id, entry.path()))
        candidates[*member].push_back(entry.path().filename().string());
    }
  }
  for (const fs::path& directory : directories) {
    if (listed && candidates.count(0) == 0 &&
        find_member_by_id(id, directory / listed->set_name, id - listed->member))
      return listed;
  }
  if (candidates.empty()) return std::nullopt;
  auto& [member, names] = *candidates.begin();
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (names.size() > 1)
    throw_input_error("the sets ", format_list(names), " all have the LHAPDF ID ", id,
                      "; give the set's name");
  return SetMember{names[0], member};
}

}  // namespace pdfreweight

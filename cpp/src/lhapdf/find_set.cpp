#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "io/files.hpp"
#include "lhapdf/set_ids.hpp"
#include "pdfreweight/pdf_set.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

/// The user's data directory in the XDG specification, which ignores a relative XDG_DATA_HOME.
std::optional<fs::path> get_data_home() {
  const char* data_home = std::getenv("XDG_DATA_HOME");
  if (data_home && fs::path(data_home).is_absolute()) return data_home;
  const char* home = std::getenv("HOME");
  return home ? std::optional(fs::path(home) / ".local" / "share") : std::nullopt;
}

std::vector<fs::path> build_search_path(const std::vector<fs::path>& extra_directories) {
  const char* setting = std::getenv("LHAPDF_DATA_PATH");
  if (!setting) setting = std::getenv("LHAPATH");
  const std::string_view text = setting ? setting : "";
  std::vector<fs::path> directories;
  for (const std::string_view directory : split_text(text, ':')) {
    if (!directory.empty()) directories.emplace_back(directory);
  }
  // As in LHAPDF, a trailing "::" disables the fallback directories.
  if (text.size() >= 2 && text.substr(text.size() - 2) == "::") return directories;
  directories.insert(directories.end(), extra_directories.begin(), extra_directories.end());
  if (const char* prefix = std::getenv("CONDA_PREFIX"))
    directories.push_back(fs::path(prefix) / "share" / "LHAPDF");
  // `pdfreweight download` installs here if no other directory is writable.
  if (const auto data_home = get_data_home()) directories.push_back(*data_home / "LHAPDF");
  return directories;
}

/// Returns the .info file named after `directory` or, if the directory was renamed, its only .info file.
std::optional<fs::path> find_info_file(const fs::path& directory) {
  std::error_code error;
  std::vector<fs::path> found;
  for (const auto& entry : fs::directory_iterator(directory, error)) {
    if (entry.path().extension() != ".info") continue;
    if (entry.path().stem() == fs::canonical(directory, error).filename()) return entry.path();
    found.push_back(entry.path());
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

std::optional<fs::path> find_by_name(const std::string& name, const std::vector<fs::path>& directories) {
  std::error_code error;
  for (const fs::path& directory : directories) {
    const fs::path file = directory / name / (name + ".info");
    if (fs::is_regular_file(file, error)) return file;
  }
  return std::nullopt;
}

std::optional<fs::path> find_by_name_or_path(const fs::path& path, const std::vector<fs::path>& directories) {
  std::error_code error;
  if (path.extension() == ".info" && fs::is_regular_file(path, error)) return path;
  const auto file = path.has_parent_path() ? std::nullopt : find_by_name(path.string(), directories);
  return file ? file : find_info_file(path);
}

bool is_set_name(const std::string& text) {
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text[0])) &&
         fs::path(text).extension() != ".info" && std::all_of(text.begin(), text.end(), [](unsigned char c) {
           return std::isalnum(c) || std::string_view("_.+-").find(char(c)) != std::string_view::npos;
         });
}

/// The message includes the download command if `name` can be the name of a published set.
[[noreturn]] void throw_set_not_found(const std::string& description, const std::string& name,
                                      const std::vector<fs::path>& directories) {
  std::vector<std::string> searched;
  for (const fs::path& directory : directories) searched.push_back(directory.string());
  throw_input_error(
      "cannot find the PDF set ", description, searched.empty() ? "" : " in " + format_list(searched),
      "; give its unpacked directory, or add its parent directory to LHAPDF_DATA_PATH",
      is_set_name(name) ? ". To install a published set, run: pdfreweight download " + name : "");
}

void check_central_member(const std::string& input, Index member, const std::string& set_name) {
  if (member == 0) return;
  throw_input_error("'", input, "' selects member ", member, " of the PDF set '", set_name,
                    "', but a set is used as a whole, with member 0 as its central member; give '", set_name,
                    "'");
}

}  // namespace

fs::path find_set(const std::string& name_or_path, const std::vector<fs::path>& extra_directories) {
  const std::vector<fs::path> directories = build_search_path(extra_directories);
  if (const auto file = find_by_name_or_path(name_or_path, directories)) return *file;

  // LHAPDF's other notations: SET/MEMBER and a numeric ID.
  fs::path path(name_or_path);
  std::error_code error;
  const std::optional<Index> member = path.has_parent_path() && !fs::exists(path, error)
                                          ? parse_decimal_index(path.filename().string())
                                          : std::nullopt;
  std::optional<fs::path> file;
  if (member) file = find_by_name_or_path(path = path.parent_path(), directories);
  if (const std::optional<Index> id = file ? std::nullopt : parse_decimal_index(path.string())) {
    const std::optional<SetMember> match = resolve_set_id(*id, directories);
    if (!match) throw_set_not_found(format_message("with the LHAPDF ID ", *id), "", directories);
    check_central_member(name_or_path, match->member, match->set_name);
    file = find_by_name(match->set_name, directories);
    if (!file)
      throw_set_not_found(format_message("'", match->set_name, "' (LHAPDF ID ", *id, ")"), match->set_name,
                          directories);
  }
  if (file) {
    check_central_member(name_or_path, member.value_or(0), file->stem().string());
    return *file;
  }
  if (fs::is_directory(name_or_path, error))
    throw_input_error(name_or_path, " is not a PDF set: it needs one .info file");
  throw_set_not_found("'" + name_or_path + "'", path.string(),
                      path.has_parent_path() ? std::vector<fs::path>() : directories);
}

}  // namespace pdfreweight

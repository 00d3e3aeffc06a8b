#include "pdfreweight/staged_output.hpp"

#include <unistd.h>

#include <cstdlib>
#include <set>

#include "io/files.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// Resolves the parent only: a `target` that is a symbolic link is itself replaced or deleted.
fs::path resolve_target(const fs::path& target) {
  const fs::path path = target.has_filename() ? target : target.parent_path();
  if (!path.has_filename() || path.filename() == "." || path.filename() == "..")
    throw_input_error("the output path '", target.string(),
                      "' must end with the name of a file or directory");
  std::error_code error;
  fs::path parent = fs::absolute(path, error).parent_path();
  if (!error) parent = fs::weakly_canonical(parent, error);
  if (error) throw_output_error(target, error);
  return parent / path.filename();
}

/// Also true for a dangling symbolic link.
bool is_existing_target(const fs::path& resolved_path, const fs::path& target) {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(resolved_path, error);
  if (!fs::status_known(status)) throw_output_error(target, error);
  return fs::exists(status);
}

}  // namespace

void StagedOutput::create_parents(const fs::path& target) {
  std::error_code error;
  const fs::path parent = fs::absolute(target.has_filename() ? target : target.parent_path()).parent_path();
  std::vector<fs::path> missing;
  for (fs::path path = parent; !fs::exists(path, error) && !error; path = path.parent_path())
    missing.push_back(path);
  created_parents_.insert(created_parents_.begin(), missing.begin(), missing.end());
  fs::create_directories(parent, error);
  if (error) throw_output_error(target, error);
}

fs::path StagedOutput::ensure_staging_directory(const Entry& entry) {
  const fs::path parent = entry.resolved_path.parent_path();
  if (const auto found = staging_directories_.find(parent); found != staging_directories_.end())
    return found->second;
  std::string pattern = (parent / ".pdfreweight-XXXXXX").string();
  if (!mkdtemp(pattern.data())) throw_output_error(entry.target, get_last_error());
  const fs::path& directory = staging_directories_[parent] = pattern;
  for (const char* name : {"new", "old"}) {
    std::error_code error;
    fs::create_directory(directory / name, error);
    if (error) throw_output_error(entry.target, error);
  }
  return directory;
}

fs::path StagedOutput::add(const fs::path& target, std::function<void()> check_target) {
  Entry entry{target, resolve_target(target), {}, std::move(check_target)};
  for (const Entry& other : entries_) {
    if (!other.staged_path.empty() && other.resolved_path.native() == entry.resolved_path.native())
      throw_input_error("two outputs have the path ", target.string(),
                        "; choose another name for one of them");
  }
  create_parents(target);
  entry.staged_path = ensure_staging_directory(entry) / "new" / entry.resolved_path.filename();
  return entries_.emplace_back(std::move(entry)).staged_path;
}

void StagedOutput::remove(const fs::path& target) {
  entries_.push_back({target, resolve_target(target), {}, {}});
}

std::vector<StagedOutput::Rename> StagedOutput::plan_renames() {
  std::vector<Rename> renames;
  std::set<fs::path> displaced_paths;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    const fs::path& path = entry->resolved_path;
    if (!is_existing_target(path, entry->target) || !displaced_paths.insert(path).second) continue;
    renames.push_back({path, ensure_staging_directory(*entry) / "old" / path.filename(), entry->target});
  }
  for (const Entry& entry : entries_) {
    if (entry.staged_path.empty()) continue;
    std::error_code error, ignored;
    const bool is_directory = fs::is_directory(entry.staged_path, error);
    if (!error && displaced_paths.count(entry.resolved_path) &&
        fs::is_directory(entry.resolved_path, ignored) != is_directory) {
      error = std::make_error_code(is_directory ? std::errc::not_a_directory : std::errc::is_a_directory);
    }
    if (error) throw_output_error(entry.target, error);
    renames.push_back({entry.staged_path, entry.resolved_path, entry.target});
  }
  // rename() replaces a file atomically, and with no further step there is nothing to roll back.
  std::error_code ignored;
  if (renames.size() == 2 && renames[0].source == renames[1].destination &&
      fs::is_regular_file(renames[1].source, ignored)) {
    renames.erase(renames.begin());
  }
  return renames;
}

void StagedOutput::roll_back(const std::vector<Rename>& renames, std::size_t completed_count) {
  for (std::size_t i = completed_count; i-- > 0;) {
    std::error_code error;
    fs::rename(renames[i].destination, renames[i].source, error);
    if (!error) continue;
    staging_directories_.clear();  // they hold the only copy of the old content
    throw OutputError(format_message(
        "cannot restore ", renames[i].target.string(), " after a failed write: ", error.message(),
        "; the previous output remains in .pdfreweight-*/old in the same directory"));
  }
}

void StagedOutput::commit(const Execution& execution) {
  const std::unique_ptr<StagedOutput, void (*)(StagedOutput*)> discard_guard(
      this, [](StagedOutput* output) { output->discard(); });
  for (const Entry& entry : entries_) {
    if (entry.check_target) entry.check_target();
  }
  const std::vector<Rename> renames = plan_renames();
  for (std::size_t i = 0; i < renames.size(); ++i) {
    try {
      report_progress(execution, "committing", Index(i), Index(renames.size()));
      std::error_code error;
      fs::rename(renames[i].source, renames[i].destination, error);
      if (error) throw_output_error(renames[i].target, error);
    } catch (...) {
      roll_back(renames, i);
      throw;
    }
  }
}

void StagedOutput::discard() noexcept {
  std::error_code ignored;
  for (const auto& [parent, directory] : staging_directories_) fs::remove_all(directory, ignored);
  for (const fs::path& directory : created_parents_) rmdir(directory.c_str());
  entries_.clear();
  staging_directories_.clear();
  created_parents_.clear();
}

}  // namespace pdfreweight

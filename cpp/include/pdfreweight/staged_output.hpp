// A transaction that replaces several files and directories together, or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <vector>

#include "pdfreweight/execution.hpp"

namespace pdfreweight {

/// New content is written to a hidden `.pdfreweight-XXXXXX` directory in each target's parent directory, so
/// that committing it takes only renames. File system errors are thrown as OutputError.
class PDFREWEIGHT_API StagedOutput {
 public:
  StagedOutput() = default;
  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;
  ~StagedOutput() { discard(); }

  /// Returns a path that does not exist yet and has the file name of `target`. The caller creates there the
  /// file or directory that is to replace `target`. Missing parents of `target` are created. commit() calls
  /// `check_target` before its first rename; an exception from it cancels the transaction.
  std::filesystem::path add(const std::filesystem::path& target, std::function<void()> check_target = {});
  /// Schedules the deletion of `target`, which need not exist.
  void remove(const std::filesystem::path& target);

  /// Moves the existing targets away in reverse order of the calls, then moves the new ones in, in order of
  /// the calls. A killed process can thus leave targets missing, but never old ones among new ones. A single
  /// regular file takes one atomic rename. A file never replaces a directory, nor a directory a file.
  ///
  /// Reports the stage "committing" before each rename, and rolls back on any exception. Ends with discard(),
  /// whether it succeeds or not.
  void commit(const Execution& execution = {});
  /// Deletes the staging directories with their content, and the parents that add() created if they are
  /// empty.
  void discard() noexcept;

 private:
  struct Entry {
    std::filesystem::path target;         ///< as passed by the caller, for error messages
    std::filesystem::path resolved_path;  ///< `target` with a canonical parent
    std::filesystem::path staged_path;    ///< empty for a deletion
    std::function<void()> check_target;
  };
  struct Rename {
    std::filesystem::path source, destination, target;
  };

  void create_parents(const std::filesystem::path& target);
  std::filesystem::path ensure_staging_directory(const Entry& entry);
  std::vector<Rename> plan_renames();
  void roll_back(const std::vector<Rename>& renames, std::size_t completed_count);

  std::vector<Entry> entries_;
  std::map<std::filesystem::path, std::filesystem::path> staging_directories_;  ///< by canonical parent
  std::vector<std::filesystem::path> created_parents_;                          ///< innermost first
};

}  // namespace pdfreweight

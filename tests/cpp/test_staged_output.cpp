#include <fstream>
#include <map>

#include "helpers.hpp"
#include "pdfreweight/staged_output.hpp"

using namespace pdfreweight;
namespace fs = std::filesystem;

namespace {

/// The content of each file by its relative path. A directory has the content "/".
using Snapshot = std::map<std::string, std::string>;

void write_text(const fs::path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  std::ofstream(file) << text;
}

Snapshot take_snapshot(const fs::path& root, bool include_staging = true) {
  Snapshot snapshot;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const std::string name = entry.path().lexically_relative(root);
    if (!include_staging && name.find(".pdfreweight-") != std::string::npos) continue;
    snapshot[name] = "/";
    if (!entry.is_directory()) std::getline(std::ifstream(entry.path()), snapshot[name]);
  }
  return snapshot;
}

/// An earlier output, and a transaction that replaces it in seven renames.
struct Replacement {
  const TemporaryDirectory directory;
  const fs::path root = directory.path();
  Snapshot original;
  StagedOutput output;

  Replacement() {
    for (const char* name : {"Set/member", "stale.png", "result.json"}) write_text(root / name, "old");
    original = take_snapshot(root);
    write_text(output.add(root / "Set/") / "member", "new");
    write_text(output.add(root / "report/figures/a.png"), "new");
    write_text(output.add(root / "summary.txt"), "new");
    output.remove(root / "stale.png");
    output.remove(root / "missing/file");
    write_text(output.add(root / "result.json"), "new");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Replacement, "commit replaces and removes all targets") {
  output.commit();
  const Snapshot expected{{"Set", "/"},
                          {"Set/member", "new"},
                          {"report", "/"},
                          {"report/figures", "/"},
                          {"report/figures/a.png", "new"},
                          {"result.json", "new"},
                          {"summary.txt", "new"}};
  CHECK(take_snapshot(root) == expected);
}

TEST_CASE_FIXTURE(Replacement, "commit moves old targets out in reverse order and new ones in in order") {
  std::vector<std::string> states;
  output.commit({1, [&](std::string_view stage, double) {
                   CHECK(stage == "committing");
                   Snapshot snapshot = take_snapshot(root, false);
                   std::string& state = states.emplace_back();
                   for (const char* name :
                        {"Set/member", "report/figures/a.png", "summary.txt", "stale.png", "result.json"})
                     state += snapshot.count(name) ? snapshot[name][0] : '-';
                 }});
  const std::vector<std::string> expected{"o--oo", "o--o-", "o----", "-----", "n----", "nn---", "nnn--"};
  CHECK(states == expected);
}

TEST_CASE("exception from the progress callback rolls back at every rename") {
  for (int failing_index = 0; failing_index < 7; ++failing_index) {
    CAPTURE(failing_index);
    Replacement replacement;
    int call_count = 0;
    const auto cancel = [&](std::string_view, double) {
      if (call_count++ == failing_index) throw std::domain_error("cancelled");
    };
    CHECK_THROWS_AS(replacement.output.commit({1, cancel}), std::domain_error);
    CHECK(take_snapshot(replacement.root) == replacement.original);
  }
}

TEST_CASE_FIXTURE(Replacement, "failed rename rolls back and throws OutputError") {
  const fs::path staged_path = output.add(root / "last.txt");
  write_text(staged_path, "new");
  const auto delete_staged_file = [&](std::string_view, double) { fs::remove(staged_path); };
  CHECK_THROWS_WITH_AS(output.commit({1, delete_staged_file}), doctest::Contains("; nothing was changed"),
                       OutputError);
  CHECK(take_snapshot(root) == original);
}

TEST_CASE_FIXTURE(Replacement, "failed rollback keeps the old content") {
  // A file at the path of the displaced directory blocks both the commit and the rollback.
  const auto block_target = [&](std::string_view, double) {
    if (!fs::exists(root / "Set")) write_text(root / "Set", "foreign");
  };
  CHECK_THROWS_WITH_AS(output.commit({1, block_target}), doctest::Contains("cannot restore"), OutputError);
  int old_file_count = 0;
  for (const auto& [name, content] : take_snapshot(root)) old_file_count += content == "old";
  CHECK(old_file_count == 3);
}

TEST_CASE_FIXTURE(Replacement, "discard removes staging directories and created parents") {
  output.discard();
  CHECK(take_snapshot(root) == original);
}

TEST_CASE_FIXTURE(Replacement, "invalid targets are rejected") {
  CHECK_INPUT_ERROR(output.add(root / "Set/../result.json"), "two outputs");
  CHECK_INPUT_ERROR(output.remove(root / "Set/.."), "must end with the name");
  CHECK_THROWS_AS(output.add(root / "result.json/child"), OutputError);
}

TEST_CASE("targets with one parent share a staging directory that the destructor removes") {
  const TemporaryDirectory directory;
  {
    StagedOutput output;
    const fs::path staged_path = output.add(directory.path() / "out/a.txt");
    CHECK(!fs::exists(staged_path));
    CHECK(staged_path.filename() == "a.txt");
    CHECK(output.add(directory.path() / "out/b.txt").parent_path() == staged_path.parent_path());
  }
  CHECK(fs::is_empty(directory.path()));
}

TEST_CASE("single file is replaced by one rename") {
  const TemporaryDirectory directory;
  write_text(directory.path() / "a", "old");
  StagedOutput output;
  write_text(output.add(directory.path() / "a"), "new");
  int rename_count = 0;
  output.commit({1, [&](std::string_view, double) { ++rename_count; }});
  CHECK(rename_count == 1);
  CHECK(take_snapshot(directory.path()) == Snapshot{{"a", "new"}});
}

TEST_CASE("file does not replace a directory") {
  const TemporaryDirectory directory;
  write_text(directory.path() / "a/notes", "old");
  const Snapshot original = take_snapshot(directory.path());
  StagedOutput output;
  write_text(output.add(directory.path() / "a"), "new");
  write_text(output.add(directory.path() / "b"), "new");
  CHECK_THROWS_AS(output.commit(), OutputError);
  CHECK(take_snapshot(directory.path()) == original);
}

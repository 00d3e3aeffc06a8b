// Fixtures and assertions that several test files share.
#pragma once

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "pdfreweight/errors.hpp"

/// The expression must throw an InputError whose message contains `expected_text`.
#define CHECK_INPUT_ERROR(expression, expected_text) \
  CHECK_THROWS_WITH_AS(expression, doctest::Contains(expected_text), pdfreweight::InputError)

class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string pattern = std::filesystem::temp_directory_path() / "pdfreweight-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    path_ = pattern;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// File input and output, with error messages that include the path.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

namespace fs = std::filesystem;

/// Returns the file's content, stored in `buffer` and followed there by number_padding zero bytes.
std::string_view read_file(const fs::path& file, std::size_t max_bytes, std::string& buffer);

/// Returns errno as an error code.
std::error_code get_last_error();

[[noreturn]] void throw_output_error(const fs::path& target, std::error_code error);

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

class OutputFile {
 public:
  /// Error messages name `display_path`, the final target, instead of the staged `file`.
  OutputFile(const fs::path& file, fs::path display_path);
  void write(std::string_view text);
  void close();

 private:
  [[noreturn]] void throw_write_error() const;

  std::unique_ptr<std::FILE, FileCloser> file_;
  fs::path display_path_;
};

}  // namespace pdfreweight

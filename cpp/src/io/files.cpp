#include "io/files.hpp"

#include <cerrno>

#include "io/numbers.hpp"
#include "support/message.hpp"

namespace pdfreweight {

std::error_code get_last_error() { return {errno, std::generic_category()}; }

void throw_output_error(const fs::path& target, std::error_code error) {
  throw OutputError(
      format_message("cannot write ", target.string(), ": ", error.message(), "; nothing was changed"));
}

std::string_view read_file(const fs::path& file, std::size_t max_bytes, std::string& buffer) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) throw_input_error("cannot read ", file.string(), ": ", error.message());
  if (size > max_bytes)
    throw_input_error(file.string(), " is larger than the limit of ", max_bytes >> 20, " MB");
  const std::unique_ptr<std::FILE, FileCloser> stream(std::fopen(file.c_str(), "rb"));
  if (!stream) throw_input_error("cannot read ", file.string(), ": ", get_last_error().message());
  if (buffer.size() < size + number_padding) buffer.resize(size + number_padding);
  const std::size_t length = std::fread(buffer.data(), 1, size, stream.get());
  if (std::ferror(stream.get()))
    throw_input_error("cannot read ", file.string(), ": ", get_last_error().message());
  buffer.replace(length, number_padding, number_padding, '\0');
  return {buffer.data(), length};
}

OutputFile::OutputFile(const fs::path& file, fs::path display_path)
    : file_(std::fopen(file.c_str(), "wb")), display_path_(std::move(display_path)) {
  if (!file_) throw_write_error();
  std::setvbuf(file_.get(), nullptr, _IONBF, 0);  // the callers write large chunks
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) throw_write_error();
}

void OutputFile::close() {
  if (std::fclose(file_.release()) != 0) throw_write_error();
}

void OutputFile::throw_write_error() const { throw_output_error(display_path_, get_last_error()); }

}  // namespace pdfreweight

#include "lhapdf/value_store.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "io/numbers.hpp"
#include "numerics/memory.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

/// Returns an errno value. Allocates the disk space in advance where possible, since a write to a mapped page
/// cannot report a full disk.
int reserve_space(int file, std::size_t bytes) {
#ifdef __linux__
  return posix_fallocate(file, 0, off_t(bytes));
#else
  return ftruncate(file, off_t(bytes)) ? errno : 0;
#endif
}

std::shared_ptr<double> map_temporary_file(std::size_t bytes) {
  // /var/tmp is normally disk-backed, whereas /tmp is often a tmpfs.
  const char* setting = std::getenv("TMPDIR");
  const std::string directory = setting && *setting ? setting : "/var/tmp";
  std::string name = directory + "/pdfreweight-XXXXXX";
  const int file = mkstemp(name.data());
  int error = file < 0 || unlink(name.c_str()) ? errno : reserve_space(file, bytes);
  void* start = error ? MAP_FAILED : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (!error && start == MAP_FAILED) error = errno;
  if (file >= 0) close(file);
  if (error) {
    throw OutputError(
        format_message("the set needs a temporary file of ", bytes / 1000000 + 1, " MB in ", directory, ": ",
                       std::generic_category().message(error),
                       "; set TMPDIR to another directory, or increase PDFREWEIGHT_SET_MEMORY"));
  }
  return {static_cast<double*>(start), [bytes](double* values) { munmap(values, bytes); }};
}

double get_memory_limit() {
  const char* setting = std::getenv("PDFREWEIGHT_SET_MEMORY");
  const std::optional<double> megabytes = setting && *setting ? parse_number(trim_whitespace(setting)) : 1000;
  if (!megabytes || *megabytes < 0)
    throw_input_error("PDFREWEIGHT_SET_MEMORY is '", setting,
                      "'; give a number of megabytes, without a unit");
  return 1e6 * *megabytes;
}

}  // namespace

std::shared_ptr<double> allocate_value_store(Index n_values) {
  const std::size_t bytes = std::size_t(n_values) * sizeof(double);
  if (double(bytes) > get_memory_limit()) return map_temporary_file(bytes);
  const auto buffer = std::make_shared<Buffer>(n_values);
  return {buffer, buffer->data()};
}

}  // namespace pdfreweight

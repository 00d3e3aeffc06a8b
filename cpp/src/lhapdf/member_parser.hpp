// The lhagrid1 format.
#pragma once

#include "pdfreweight/pdf_set.hpp"

namespace pdfreweight {

/// Throws InputError if `header` has a Format other than lhagrid1.
void check_grid_format(const Header& header);

/// Reads members one after another, reusing its buffers.
class MemberParser {
 public:
  static constexpr std::size_t max_bytes = 1 << 30;

  /// Returns the member without its values, which stay in values() until the next call.
  Member read(const std::filesystem::path& file);
  const std::vector<double>& values() const { return values_; }

 private:
  template <class... Parts>
  [[noreturn]] void throw_parse_error(const Parts&... parts) const;

  Header read_header();
  bool find_content();
  bool is_at_separator() const;
  Index read_line(double* numbers, Index capacity);
  std::vector<double> read_list(std::string_view list_name);
  void read_subgrid(Knots& knots);

  std::string file_, buffer_;
  const char *start_ = nullptr, *position_ = nullptr, *end_ = nullptr;
  std::vector<double> values_;
  std::uint64_t max_mantissa_ = 0;
};

}  // namespace pdfreweight

#include "members/checks.hpp"

#include <cmath>

#include "numerics/kernels.hpp"
#include "support/message.hpp"

namespace pdfreweight {

void check_finite(const MatrixView& values, std::string_view array_name, std::string_view row,
                  std::string_view column) {
  for (Index i = 0; i < values.rows(); ++i) {
    const double* numbers = values.row(i).data();
    if (std::isfinite(get_kernels().dot(numbers, numbers, values.cols()))) continue;
    for (Index j = 0; j < values.cols(); ++j) {
      if (std::isfinite(numbers[j])) continue;
      throw_input_error(array_name, " has ", std::isnan(numbers[j]) ? "NaN" : "an infinity", " at ", row, " ",
                        i, column.empty() ? "" : format_message(", ", column, " ", j),
                        " (counting from 0); correct it or leave it out");
    }
  }
}

void check_member_count(const MatrixView& values, Index member_count, Index leading_count,
                        std::string_view array_name) {
  if (values.rows() == member_count || values.rows() == leading_count) return;
  const bool is_transposed = values.cols() == member_count || values.cols() == leading_count;
  throw_input_error(array_name, " has ", values.rows(), " members, but the set has ", member_count,
                    leading_count == member_count
                        ? ""
                        : format_message(" (the first ", leading_count, " are also accepted)"),
                    ", counting the central one; ",
                    is_transposed ? "the array looks transposed: members must be its first axis"
                                  : "compute it for each member of this set");
}

}  // namespace pdfreweight

// Checks of arrays that hold a value for each member.
#pragma once

#include <string_view>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// Throws InputError if `values` contains a NaN or an infinity. `array_name`, `row` and `column` label the
/// entry in the message.
void check_finite(const MatrixView& values, std::string_view array_name, std::string_view row = "member",
                  std::string_view column = "point");

/// Throws InputError unless `values` has `member_count` or `leading_count` rows.
void check_member_count(const MatrixView& values, Index member_count, Index leading_count,
                        std::string_view array_name);

}  // namespace pdfreweight

// Text with one item per line, such as a fastNLO table, converted to numbers in one pass.
#pragma once

#include <string_view>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

struct NumberLines {
  Vector values;  ///< NaN for a line that is not one finite number
  /// The start of each line, and then that of the text after the last newline.
  Eigen::Matrix<Index, Eigen::Dynamic, 1> offsets;
};

/// Parses the lines that end in a newline. Spaces, tabs and carriage returns may surround a number.
PDFREWEIGHT_API NumberLines parse_number_lines(std::string_view text);

}  // namespace pdfreweight

// The names of the files in a set's directory.
#pragma once

#include <string>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

/// "NAME_0007.dat"
inline std::string format_member_file_name(const std::string& set_name, Index member) {
  return set_name + "_" + std::to_string(10000 + member).substr(1) + ".dat";
}

}  // namespace pdfreweight

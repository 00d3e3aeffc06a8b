#include "pdfreweight/number_lines.hpp"

#include "common.hpp"

namespace pdfreweight::bindings {

void bind_number_lines(py::module_& module) {
  module.def(
      "parse_number_lines",
      [](std::string_view text) {
        NumberLines lines = parse_number_lines(text);
        return std::pair(std::move(lines.values), std::move(lines.offsets));
      },
      "text"_a, without_gil());
}

}  // namespace pdfreweight::bindings

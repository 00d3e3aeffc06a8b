#include "common.hpp"

namespace pdfreweight::bindings {

void bind_convolution(py::module_& module) {
  py::class_<Subgrid>(module, "Subgrid")
      .def(
          py::init([](Index bin, int power, double factor,
                      const std::vector<std::tuple<int, int, double>>& channel, Vector mu_r, Vector mu_f,
                      Vector x1, Vector x2, const Array& weights, std::optional<std::size_t> splitting_beam) {
            Subgrid subgrid{bin,
                            power,
                            factor,
                            {},
                            std::move(mu_r),
                            std::move(mu_f),
                            std::move(x1),
                            std::move(x2),
                            borrow_matrix(weights),
                            splitting_beam};
            for (const auto& [first, second, pair_factor] : channel)
              subgrid.channel.push_back({first, second, pair_factor});
            return subgrid;
          }),
          "bin"_a, "power"_a, "factor"_a, "channel"_a, "mu_r"_a, "mu_f"_a, "x1"_a, "x2"_a,
          "weights"_a.noconvert(), "splitting_beam"_a = py::none(), py::keep_alive<1, 10>());
  py::class_<Beam>(module, "Beam")
      .def(py::init<const PDFSet*, std::vector<Index>, bool>(), "set"_a, "members"_a, "conjugate"_a,
           py::keep_alive<1, 2>());
  module.def("convolve", &convolve, "subgrids"_a, "n_bins"_a, "beams"_a, "coupling_beam"_a, "beyond"_a,
             "execution"_a, without_gil());
  module.def("convolve_rows", &convolve_rows, "weights"_a, "flavours"_a, "x"_a, "scales"_a, "set"_a,
             "members"_a, "beyond"_a, "execution"_a, without_gil());
}

}  // namespace pdfreweight::bindings

#include "common.hpp"

namespace pdfreweight::bindings {
namespace {

py::dict convert_to_dict(const Header& header) {
  py::dict entries;
  for (const Header::Entry& entry : header.entries())
    entries[decode_lossy_utf8(entry.key)] = decode_lossy_utf8(entry.text());
  return entries;
}

}  // namespace

void bind_pdf_set(py::module_& module) {
  py::class_<KnownTolerance>(module, "KnownTolerance")
      .def_readonly("delta_chi2", &KnownTolerance::delta_chi2)
      .def_readonly("n_own", &KnownTolerance::n_own)
      .def_readonly("origin", &KnownTolerance::origin);

  py::class_<SetInfo>(module, "SetInfo")
      .def(py::init<std::filesystem::path, std::string_view>(), "file"_a, "error_type"_a)
      .def_property_readonly("file", &SetInfo::file)
      .def_property_readonly("name", &SetInfo::name)
      .def_property_readonly("header", [](const SetInfo& info) { return convert_to_dict(info.header()); })
      .def_property_readonly("layout", &SetInfo::layout)
      .def("known_tolerance", &SetInfo::known_tolerance);

  py::class_<Member>(module, "Member")
      .def_property_readonly("header", [](const Member& member) { return convert_to_dict(member.header); })
      .def_property_readonly("x", [](const Member& member) { return member.knots->x; })
      .def_property_readonly("q", [](const Member& member) { return member.knots->q; })
      .def_property_readonly("flavours", [](const Member& member) { return member.knots->flavours; });

  py::enum_<BeyondLastX>(module, "BeyondLastX")
      .value("error", BeyondLastX::error)
      .value("zero", BeyondLastX::zero)
      .value("nearest", BeyondLastX::nearest);

  py::class_<PDFSet>(module, "PDFSet")
      .def(py::init<SetInfo, const Execution&>(), "info"_a, "execution"_a, without_gil())
      .def_property_readonly("info", &PDFSet::info)
      .def(
          "member", [](const PDFSet& set, std::size_t index) { return set.members().at(index); }, "index"_a)
      .def("fingerprint", &PDFSet::fingerprint)
      .def("checked_layout", &PDFSet::checked_layout)
      .def(
          "prior",
          [](const PDFSet& set, const Tolerances& tolerances, std::optional<Index> n_directions,
             bool fit_baseline,
             bool fix_baseline) { return set.prior({tolerances, n_directions, fit_baseline, fix_baseline}); },
          "tolerances"_a, "n_directions"_a, "fit_baseline"_a, "fix_baseline"_a)
      .def(
          "xf",
          [](const PDFSet& set, const py::array_t<int, py::array::c_style>& flavours, const VectorView& x,
             const VectorView& q, BeyondLastX beyond, const Execution& execution) {
            const std::vector<int> ids(flavours.data(), flavours.data() + flavours.size());
            const py::gil_scoped_release gil_release;
            return set.xf(ids, x, q, beyond, execution);
          },
          "flavours"_a, "x"_a, "q"_a, "beyond"_a, "execution"_a)
      .def("mixed", &PDFSet::mixed, "coefficients"_a, "execution"_a, without_gil())
      .def("alpha_s", &PDFSet::alpha_s, "q"_a, without_gil());

  module.def("remove_set", &remove_set, "directory"_a, "staged_output"_a);
  module.def("read_member", &read_member, "file"_a, without_gil());
  module.def("find_set", &find_set, "name_or_path"_a, "extra_directories"_a);
  py::class_<NewSet>(module, "NewSet")
      .def(py::init<const PDFSet*, const Mixing*, std::filesystem::path>(), "source"_a, "mixing"_a,
           "directory"_a, py::keep_alive<1, 2>(), py::keep_alive<1, 3>());
  module.def(
      "write_sets",
      [](const std::vector<NewSet>& sets, bool overwrite, bool drop_variations, bool force,
         StagedOutput& staged_output, const Execution& execution) {
        write_sets(sets, {overwrite, drop_variations, force}, staged_output, execution);
      },
      "sets"_a, "overwrite"_a, "drop_variations"_a, "force"_a, "staged_output"_a, "execution"_a,
      without_gil());
}

}  // namespace pdfreweight::bindings

#include "common.hpp"

namespace {

void set_python_error(const char* name, const std::exception& error) {
  py::set_error(py::module_::import("pdfreweight.errors").attr(name),
                pdfreweight::bindings::decode_lossy_utf8(error.what()));
}

void translate_exception(std::exception_ptr exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const pdfreweight::InputError& error) {
    set_python_error("InputError", error);
  } catch (const pdfreweight::ConvergenceError& error) {
    set_python_error("ConvergenceError", error);
  } catch (const pdfreweight::OutputError& error) {
    set_python_error("OutputError", error);
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  using namespace pdfreweight::bindings;
  py::register_local_exception_translator(translate_exception);
  module.attr("__version__") = PDFREWEIGHT_VERSION;
  bind_execution(module);
  bind_members(module);
  bind_dataset(module);
  bind_mixing(module);
  bind_fit(module);
  bind_profile(module);
  bind_diagnostics(module);
  bind_staged_output(module);
  bind_pdf_set(module);
  bind_accumulator(module);
  bind_convert(module);
  bind_reweight(module);
  bind_convolution(module);
  bind_joint(module);
  bind_number_lines(module);
}

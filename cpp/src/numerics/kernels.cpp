#include "numerics/kernels.hpp"

#include <cstdlib>

#include "pdfreweight/execution.hpp"
#include "support/message.hpp"

namespace pdfreweight {

extern const Kernels generic_kernels, avx2_kernels, avx512_kernels;

const Kernels& choose_kernels() {
  const char* setting = std::getenv("PDFREWEIGHT_ISA");
  const std::string_view max_instruction_set = setting && *setting ? setting : "avx512";
  if (max_instruction_set != "avx512" && max_instruction_set != "avx2" && max_instruction_set != "generic") {
    throw_input_error("PDFREWEIGHT_ISA is '", max_instruction_set,
                      "'; use avx512, avx2 or generic, or unset it");
  }
#ifdef PDFREWEIGHT_X86_KERNELS
  if (max_instruction_set == "avx512" && __builtin_cpu_supports("avx512f") &&
      __builtin_cpu_supports("avx512dq")) {
    return avx512_kernels;
  }
  if (max_instruction_set != "generic" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return avx2_kernels;
  }
#endif
  return generic_kernels;
}

std::string_view instruction_set() { return get_kernels().name; }

}  // namespace pdfreweight

#include <pdfreweight/pdfreweight.hpp>

#if defined(__OPTIMIZE__) || defined(__NO_MATH_ERRNO__) || __has_include("support/message.hpp")
#error "the library's own options or private headers have reached its caller"
#endif

int main() {
  int unused;  // fails to compile if the library's warning options propagate to its caller
  try {
    pdfreweight::MemberLayout("hessian", 2);
  } catch (const pdfreweight::InputError&) {
    return 0;
  }
  return 1;
}

#include "pdfreweight/provenance.hpp"

#include "support/message.hpp"

namespace pdfreweight {

void Provenance::check_same_set(const std::string& name, std::uint64_t fingerprint) const {
  if (set_fingerprint == 0 || set_fingerprint == fingerprint) return;
  throw_input_error("the result was computed for the members of ", set_name, ", but ",
                    name == set_name ? "this set of that name" : name,
                    " has other members; give the original set, or compute the result again");
}

}  // namespace pdfreweight

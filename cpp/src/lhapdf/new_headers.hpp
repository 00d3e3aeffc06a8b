// The metadata of a new set.
#pragma once

#include "pdfreweight/mixing.hpp"
#include "pdfreweight/pdf_set.hpp"

namespace pdfreweight {

struct NewHeaders {
  Header set;
  std::vector<Header> members;
};

NewHeaders build_new_headers(const PDFSet& source, const Mixing& mixing);

}  // namespace pdfreweight

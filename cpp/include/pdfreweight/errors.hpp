// The exceptions that the library throws. Each message states the location, the cause and a remedy.
#pragma once

#include <stdexcept>

#include "pdfreweight/types.hpp"

namespace pdfreweight {

struct PDFREWEIGHT_API Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An argument or an input file is invalid.
struct PDFREWEIGHT_API InputError : Error {
  using Error::Error;
};

/// The minimiser found no verified minimum.
struct PDFREWEIGHT_API ConvergenceError : Error {
  using Error::Error;
};

/// A result could not be written. No partial output remains.
struct PDFREWEIGHT_API OutputError : Error {
  using Error::Error;
};

}  // namespace pdfreweight

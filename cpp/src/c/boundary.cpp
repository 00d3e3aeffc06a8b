#include "c/boundary.hpp"

#include <cstdio>

namespace {

// A fixed-size buffer, so that recording std::bad_alloc needs no allocation.
thread_local char last_error[4096] = "";
thread_local int max_threads = 0;

}  // namespace

namespace pdfreweight::c {

Execution get_execution() { return {max_threads, {}}; }

int record_exception(const char* function) noexcept {
  const auto record_error = [&](int status, const char* cause) {
    std::snprintf(last_error, sizeof last_error, "%s: %s", function, cause);
    return status;
  };
  try {
    throw;
  } catch (const InputError& error) {
    return record_error(PDFRW_INPUT_ERROR, error.what());
  } catch (const ConvergenceError& error) {
    return record_error(PDFRW_CONVERGENCE_ERROR, error.what());
  } catch (const OutputError& error) {
    return record_error(PDFRW_OUTPUT_ERROR, error.what());
  } catch (const CallbackError& error) {
    return record_error(PDFRW_CALLBACK_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return record_error(PDFRW_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return record_error(PDFRW_INTERNAL_ERROR, error.what());
  } catch (...) {
    return record_error(PDFRW_INTERNAL_ERROR, "an unknown exception");
  }
}

}  // namespace pdfreweight::c

const char* pdfrw_last_error() { return last_error; }

int pdfrw_refuse(const char* message) {
  if (message != last_error) std::snprintf(last_error, sizeof last_error, "%s", message ? message : "");
  return PDFRW_INPUT_ERROR;
}

int pdfrw_use_threads(int threads) {
  if (threads < 0) return pdfrw_refuse("pdfrw_use_threads: the number of threads is negative");
  max_threads = threads;
  return PDFRW_OK;
}

void pdfrw_set_free(pdfrw_set* set) { delete set; }
void pdfrw_prior_free(pdfrw_prior* prior) { delete prior; }
void pdfrw_data_free(pdfrw_data* data) { delete data; }
void pdfrw_parameters_free(pdfrw_parameters* parameters) { delete parameters; }
void pdfrw_result_free(pdfrw_result* result) { delete result; }
void pdfrw_chi2_free(pdfrw_chi2* term) { delete term; }

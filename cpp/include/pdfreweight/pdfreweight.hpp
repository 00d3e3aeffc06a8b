// Includes the C++ interface, except lhapdf.hpp, number_lines.hpp and deferred_verdict.hpp.
#pragma once

#include "pdfreweight/chi2_table.hpp"
#include "pdfreweight/convention.hpp"
#include "pdfreweight/convolution.hpp"
#include "pdfreweight/data_chi2.hpp"
#include "pdfreweight/diagnostics.hpp"
#include "pdfreweight/errors.hpp"
#include "pdfreweight/joint.hpp"
#include "pdfreweight/pdf_set.hpp"
#include "pdfreweight/profile.hpp"
#include "pdfreweight/profiled_chi2.hpp"
#include "pdfreweight/reweight.hpp"
#include "pdfreweight/staged_output.hpp"
#include "pdfreweight/write_set.hpp"

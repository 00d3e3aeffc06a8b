/// @file
/// The C interface, for C99 and later.
///
/// Each function returns a status. If that is not PDFRW_OK, pdfrw_last_error() returns the message, and the
/// output handle is set to NULL. Inputs are copied, and handles may be freed in any order. Threads may share
/// a handle wherever it is passed as const.
///
/// In every array the point index varies fastest: `predictions[member][point]` and
/// `correlated[systematic][point]`.
#ifndef PDFREWEIGHT_H
#define PDFREWEIGHT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// The status that each function returns.
enum {
  PDFRW_OK,
  PDFRW_INPUT_ERROR,        ///< an argument or an input file is invalid
  PDFRW_CONVERGENCE_ERROR,  ///< the minimiser found no verified minimum
  PDFRW_OUTPUT_ERROR,       ///< a set could not be written
  PDFRW_OUT_OF_MEMORY,
  PDFRW_INTERNAL_ERROR,
  PDFRW_CALLBACK_ERROR  ///< a callback returned a nonzero value
};

/// The approximation of Hessian reweighting.
enum {
  PDFRW_AUTOMATIC = -1,  ///< the default of C++ and Python: linear at tolerance 1, otherwise the highest
  PDFRW_HIGHEST,         ///< the highest that the prior and the options allow
  PDFRW_LINEAR,
  PDFRW_QUADRATIC,
  PDFRW_CUBIC
};

/// The weight formula of Bayesian reweighting.
enum { PDFRW_GIELE_KELLER, PDFRW_CHI_SQUARED };

/// The verdict's trust level.
enum { PDFRW_RELIABLE, PDFRW_CAUTION, PDFRW_UNRELIABLE, PDFRW_UNUSABLE };

/// The flags of pdfrw_result_write().
enum { PDFRW_OVERWRITE = 1, PDFRW_DROP_VARIATIONS = 2, PDFRW_FORCE = 4 };

typedef struct pdfrw_set pdfrw_set;                ///< an LHAPDF set in memory
typedef struct pdfrw_prior pdfrw_prior;            ///< the roles and tolerances of a set's members
typedef struct pdfrw_data pdfrw_data;              ///< a list of data sets with their predictions
typedef struct pdfrw_parameters pdfrw_parameters;  ///< a list of free parameters
typedef struct pdfrw_result pdfrw_result;          ///< the new members from a reweighting or a conversion
typedef struct pdfrw_chi2 pdfrw_chi2;              ///< the profiled chi2, as a term for another fit

/// @name Freeing handles
/// These accept NULL.
/// @{
void pdfrw_set_free(pdfrw_set* set);
void pdfrw_prior_free(pdfrw_prior* prior);
void pdfrw_data_free(pdfrw_data* data);
void pdfrw_parameters_free(pdfrw_parameters* parameters);
void pdfrw_result_free(pdfrw_result* result);
void pdfrw_chi2_free(pdfrw_chi2* term);
/// @}

/// The message of this thread's last failure, valid until its next failure.
const char* pdfrw_last_error(void);

/// For wrappers in other languages: records the message, and returns PDFRW_INPUT_ERROR.
int pdfrw_refuse(const char* message);

/// Sets the maximum thread count for calls from this thread; 0, the default, is one for each processor.
int pdfrw_use_threads(int threads);

/// `name` is the set's directory, or its name on LHAPDF_DATA_PATH. `error_type`, unless NULL or empty,
/// replaces the set's.
int pdfrw_set_open(const char* name, const char* error_type, pdfrw_set** set);

/// The member count, including the central member.
int pdfrw_set_size(const pdfrw_set* set, int* n_members);

/// x f(x, Q) as xf[member][point].
int pdfrw_set_xf(const pdfrw_set* set, int flavour, int n_points, const double* x, const double* q,
                 int n_members, double* xf);

/// `delta_chi2` holds one tolerance for all error members, one for each, or none to use the set's known
/// tolerance. The first `n_directions` eigenvectors are fitted; 0 means all except those of a baseline.
int pdfrw_set_prior(const pdfrw_set* set, int n_tolerances, const double* delta_chi2, int n_directions,
                    pdfrw_prior** prior);

/// Creates a prior without a set. `confidence_level` is in percent, or 0 if unknown. Only the cubic
/// approximation needs `steps`, the dz of each member.
int pdfrw_prior_create(const char* error_type, int n_members, double confidence_level, int n_tolerances,
                       const double* delta_chi2, int n_steps, const double* steps, int n_directions,
                       pdfrw_prior** prior);

/// The number of fitted eigenvectors.
int pdfrw_prior_size(const pdfrw_prior* prior, int* n_directions);

/// Replaces the tolerances with xFitter's: chi2 increases by 1 at the members rescaled to 68%. The prior
/// needs a confidence level. Profile it with PDFRW_LINEAR or PDFRW_AUTOMATIC to get the default of Python.
int pdfrw_prior_apply_xfitter_convention(pdfrw_prior* prior);

/// The covariance of the data is the sum of the parts that are not NULL.
typedef struct {
  const double* uncorrelated;       ///< [point], absolute
  const double* covariance;         ///< [point][point]
  const double* correlated;         ///< [systematic][point], absolute
  const char* const* source_names;  ///< [systematic]; data sets share a nuisance parameter by name
  const int* multiplicative;        ///< [systematic]; nonzero if it scales with the prediction
  int n_sources;
  int project;  ///< nonzero to project out singular modes of the covariance instead of failing
} pdfrw_errors;

/// Creates an empty list of data sets. Arrays of all points concatenate the data sets in insertion order.
int pdfrw_data_create(pdfrw_data** data);

/// Appends a data set, whose chi2 is multiplied by `weight`. `name` may be NULL.
int pdfrw_data_add(pdfrw_data* data, const char* name, int n_points, const double* values, int n_members,
                   const double* predictions, const pdfrw_errors* errors, double weight);

/// The number of data sets in the list.
int pdfrw_data_get_size(const pdfrw_data* data, int* n_datasets);

/// The chi2 of all data against the original set. It depends on neither tolerances nor weights.
typedef struct {
  double total;        ///< the sum of the data sets' partial chi2, `correlated` and `pdf_penalty`
  double p_value;      ///< of `total`, with one degree of freedom for each point
  double correlated;   ///< the sum of the squared nuisance parameters
  double pdf_penalty;  ///< the sum of the squared shifts along the eigenvectors, in units of one sigma
} pdfrw_chi2_parts;

/// Computes the chi2 with the PDF uncertainty at 68% and without it, and needs no fit. `partial` receives
/// each data set's term as `[2][data set]`, first with the PDF uncertainty, and `n_points` its degrees of
/// freedom. Each output may be NULL. `n_datasets` is the size of `data`, and is read only for those two
/// arrays.
int pdfrw_compute_chi2_table(const pdfrw_prior* prior, const pdfrw_data* data,
                             pdfrw_chi2_parts* with_pdf_uncertainty,
                             pdfrw_chi2_parts* without_pdf_uncertainty, int n_datasets, double* partial,
                             int* n_points);

/// Hessian reweighting. With `new_delta_chi2` 0, the new members keep the prior's tolerances.
int pdfrw_profile(const pdfrw_prior* prior, const pdfrw_data* data, int approximation, double new_delta_chi2,
                  pdfrw_result** result);

/// A parameter that is fitted together with the PDFs. The predictions depend on it through `templates`,
/// through `members`, or else through a callback in pdfrw_profile_options. Unused fields are 0 or NULL.
typedef struct {
  const char* name;
  double value;             ///< the value at which the data sets' predictions were computed
  double step;              ///< approximately the expected uncertainty; by default derived from `nodes`
  int n_nodes;              ///< the size of `nodes`
  int n_points;             ///< the point count of each template, which covers all data sets
  const double* nodes;      ///< the parameter values of the templates or the members
  const double* templates;  ///< `[node][point]`: central predictions
  const int* members;  ///< `[node]`: the LHAPDF numbers of two parameter variations, such as those of alpha_s
  int relative;        ///< nonzero if the templates' variation multiplies the predictions
  double prior_mean;   ///< of a Gaussian prior
  double prior_sigma;  ///< 0 for no prior
} pdfrw_parameter;

/// Creates an empty list of parameters. Callbacks and results have them in insertion order.
int pdfrw_parameters_create(pdfrw_parameters** parameters);

/// Appends a copy of `parameter`. Its consistency with the data and the set is checked by the fit.
int pdfrw_parameters_add(pdfrw_parameters* parameters, const pdfrw_parameter* parameter);

/// Writes the central member's `predictions` for the points of all data sets, at the values `parameters`.
/// Returns 0 on success; any other value ends the fit with PDFRW_CALLBACK_ERROR.
typedef int (*pdfrw_central_model)(int n_parameters, const double* parameters, int n_points,
                                   double* predictions, void* user_data);

/// Writes `predictions[pdf][point]` for a batch of PDFs. `coefficients[pdf][member]` combines the old members
/// into each PDF, and `parameters[pdf][parameter]` holds its parameter values. The predictions must be smooth
/// to about nine digits. Returns 0 on success; any other value ends the fit with PDFRW_CALLBACK_ERROR.
typedef int (*pdfrw_exact_model)(int n_pdfs, int n_members, const double* coefficients, int n_parameters,
                                 const double* parameters, int n_points, double* predictions,
                                 void* user_data);

/// A field that is 0 or NULL selects the default. Parameters, exact mode and removal need a Hessian set.
typedef struct {
  int approximation;   ///< by default PDFRW_HIGHEST
  int max_iterations;  ///< by default 500
  int remove;  ///< nonzero to remove the data from a fit that contained them, in the linear approximation
  double new_delta_chi2;  ///< one tolerance for all new members; by default they keep the prior's
  const pdfrw_parameters* parameters;  ///< fitted together with the PDFs
  pdfrw_central_model central_model;   ///< for the parameters without templates or members
  pdfrw_exact_model exact_model;  ///< replaces the expansion of the predictions; excludes `central_model`
  void* user_data;                ///< passed to the callback, which runs on the calling thread
} pdfrw_profile_options;

/// Hessian reweighting with free parameters, exact predictions or removal. `options` may be NULL.
int pdfrw_profile_with_options(const pdfrw_prior* prior, const pdfrw_data* data,
                               const pdfrw_profile_options* options, pdfrw_result** result);

/// As in reweight.hpp. A field that is 0 selects the default.
typedef struct {
  int64_t n_replicas, seed;
  double divisor;
  int formula, asymmetric, n_unweighted;
} pdfrw_reweight_options;

/// Bayesian reweighting. `options` may be NULL.
int pdfrw_reweight(const pdfrw_prior* prior, const pdfrw_data* data, const pdfrw_reweight_options* options,
                   pdfrw_result** result);

/// The input of a conversion. Exactly one field is not NULL.
typedef struct {
  const pdfrw_set* set;
  const pdfrw_prior* prior;
} pdfrw_source;

/// Draws one-sigma replicas of a Hessian set. If `centred` is nonzero, their mean is the old central member.
/// If `asymmetric` is nonzero, they follow the two members of each pair separately.
int pdfrw_convert_to_replicas(const pdfrw_source* source, int n_replicas, int64_t seed, int asymmetric,
                              int centred, pdfrw_result** result);

/// Replaces each member pair with one member at half their difference.
int pdfrw_convert_to_symmetric(const pdfrw_source* source, pdfrw_result** result);

/// Rescales a Hessian set to `confidence_level`, in percent.
int pdfrw_rescale(const pdfrw_source* source, double confidence_level, pdfrw_result** result);

/// Repeats each replica in proportion to its weight. With `n_replicas` 0, the new set has N_eff replicas.
int pdfrw_unweight(const pdfrw_source* source, int n_weights, const double* weights, int n_replicas,
                   pdfrw_result** result);

/// Keeps the leading eigenvectors for `observables[member][point]`. With `n_directions` 0, it keeps the
/// fewest with which no point loses more than the fraction `max_variance_lost` of its variance; 0 selects
/// 0.02.
int pdfrw_compress(const pdfrw_source* source, int n_points, int n_members, const double* observables,
                   int n_directions, double max_variance_lost, pdfrw_result** result);

/// Converts replicas to a symmetric Hessian set: pdfrw_compress() for all flavours over a range of x and Q.
int pdfrw_convert_to_hessian(const pdfrw_set* set, int n_directions, double max_variance_lost,
                             pdfrw_result** result);

/// Builds the set that an external fit implies, from its PDF nuisance parameters `w` and their `covariance`,
/// in units in which the old members lie at +1 and -1. If `linear` is 0, pairs follow the quadratic response.
int pdfrw_convert_from_fit(const pdfrw_source* source, int n_directions, const double* w,
                           const double* covariance, int linear, pdfrw_result** result);

/// The main numbers of a result. After a conversion, all except the member counts are 0.
typedef struct {
  double chi2_before, chi2_after, penalty, penalty_ratio;
  double n_eff;  ///< 0 after pdfrw_profile
  int n_data, n_old_members, n_new_members;
  int trust;  ///< from PDFRW_RELIABLE to PDFRW_UNUSABLE
} pdfrw_summary;

/// Copies the main numbers of `result` to `summary`.
int pdfrw_result_summary(const pdfrw_result* result, pdfrw_summary* summary);

/// The verdict's reasons and notes, one per line. `text` is valid until `result` is freed.
int pdfrw_result_verdict(const pdfrw_result* result, const char** text);

/// Returns one figure by name. `value` is NaN if the figure does not apply to this fit.
///
/// - The verdict's, as in verdict.hpp: chi2_p_value, penalty_p_value, approximation_gap, coverage_pull and
///   curvature_error.
/// - After profiling, as in profile.hpp: largest_shift, largest_rotation and parameter_penalty.
/// - In exact mode, as in parameters.hpp: chi2_of_expansion, true_chi2_there, true_minimum and
///   cross_term_shift.
int pdfrw_result_get_figure(const pdfrw_result* result, const char* name, double* value);

/// The size of the array `name`, which is one of the following.
///
/// - For every result: mixing, as `[new member][old member]`.
/// - After profiling or reweighting: w, theory_before, theory_after, shifted_data, pulls, nuisances and
///   nuisance_errors.
/// - After profiling: covariance (of w), parameters, parameter_errors, parameter_pdf_errors,
///   parameter_other_errors and parameter_covariance. The parameters' uncertainties are at 68%.
/// - After pdfrw_reweight(): w_error and weights.
/// - After pdfrw_compress() or pdfrw_convert_to_hessian(): eigenvalues and variance_lost.
int pdfrw_result_array_size(const pdfrw_result* result, const char* name, int* size);

/// Copies the array `name` to `values`. `size` must equal the size of the array.
int pdfrw_result_array(const pdfrw_result* result, const char* name, int size, double* values);

/// An observable for the new members, from its values for the old ones.
int pdfrw_result_apply(const pdfrw_result* result, int n_points, int n_old_members, const double* old_values,
                       int n_new_members, double* new_values);

/// The observable's new central value and uncertainties, at the set's confidence level. After pdfrw_reweight,
/// they are the weighted mean and one sigma.
int pdfrw_result_uncertainty(const pdfrw_result* result, int n_points, int n_old_members,
                             const double* old_values, double* central, double* plus, double* minus);

/// Writes the new set, named after `output_directory`. `flags` is a bitwise OR of PDFRW_OVERWRITE,
/// PDFRW_DROP_VARIATIONS and PDFRW_FORCE, or 0.
int pdfrw_result_write(const pdfrw_result* result, const pdfrw_set* source, const char* output_directory,
                       int flags);

/// The chi2 of any central prediction with the PDFs profiled out, as in profiled_chi2.hpp. An evaluation
/// allocates nothing. Each thread needs its own copy; copies share the factorisation.
/// A penalty of 1 is one sigma of the members (PenaltyUnit::sigma).
int pdfrw_chi2_create(const pdfrw_prior* prior, const pdfrw_data* data, pdfrw_chi2** term);

/// Like pdfrw_chi2_create(), but an error member has the penalty of its tolerance (PenaltyUnit::chi2).
int pdfrw_chi2_create_with_tolerance(const pdfrw_prior* prior, const pdfrw_data* data, pdfrw_chi2** term);

/// Creates a copy for another thread.
int pdfrw_chi2_copy(const pdfrw_chi2* term, pdfrw_chi2** copy);

/// Replaces the measured values, and keeps their uncertainties.
int pdfrw_chi2_set_data(pdfrw_chi2* term, int n_points, const double* values);

/// Evaluates the term. On failure, `chi2` is NaN.
int pdfrw_chi2_value(pdfrw_chi2* term, int n_points, const double* predictions, double* chi2);

/// Evaluates the term and its derivative with respect to each prediction.
int pdfrw_chi2_gradient(pdfrw_chi2* term, int n_points, const double* predictions, double* chi2,
                        double* gradient);

/// The PDF coordinates at the last evaluation.
int pdfrw_chi2_w(const pdfrw_chi2* term, int n_directions, double* w);

/// hessian[parameter][parameter], from slopes[parameter][point].
int pdfrw_chi2_hessian(const pdfrw_chi2* term, int n_points, int n_parameters, const double* slopes,
                       double* hessian);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

  ! One type or interface for each declaration in pdfreweight.h that the module uses.

  type, bind(c) :: c_errors
    type(c_ptr) :: uncorrelated, covariance, correlated, source_names, multiplicative
    integer(c_int) :: n_sources, project
  end type
  type, bind(c) :: c_reweight_options
    integer(c_int64_t) :: n_replicas, seed
    real(c_double) :: divisor
    integer(c_int) :: formula, asymmetric, n_unweighted
  end type
  type, bind(c) :: c_parameter
    type(c_ptr) :: name
    real(c_double) :: value, step
    integer(c_int) :: n_nodes, n_points
    type(c_ptr) :: nodes, templates, members
    integer(c_int) :: relative
    real(c_double) :: prior_mean, prior_sigma
  end type
  type, bind(c) :: c_profile_options
    integer(c_int) :: approximation, max_iterations, remove
    real(c_double) :: new_delta_chi2
    type(c_ptr) :: parameters
    type(c_funptr) :: central_model, exact_model
    type(c_ptr) :: user_data
  end type
  type, bind(c) :: c_source
    type(c_ptr) :: set, prior
  end type
  type, bind(c) :: pdfrw_chi2_parts
    real(c_double) :: total, p_value, correlated, pdf_penalty
  end type
  type, bind(c) :: pdfrw_summary
    real(c_double) :: chi2_before, chi2_after, penalty, penalty_ratio, n_eff
    integer(c_int) :: n_data, n_old_members, n_new_members, trust
  end type

  interface
    subroutine c_set_free(set) bind(c, name='pdfrw_set_free')
      import; type(c_ptr), value :: set
    end subroutine
    subroutine c_prior_free(prior) bind(c, name='pdfrw_prior_free')
      import; type(c_ptr), value :: prior
    end subroutine
    subroutine c_data_free(data) bind(c, name='pdfrw_data_free')
      import; type(c_ptr), value :: data
    end subroutine
    subroutine c_parameters_free(parameters) bind(c, name='pdfrw_parameters_free')
      import; type(c_ptr), value :: parameters
    end subroutine
    subroutine c_result_free(result) bind(c, name='pdfrw_result_free')
      import; type(c_ptr), value :: result
    end subroutine
    subroutine c_chi2_free(term) bind(c, name='pdfrw_chi2_free')
      import; type(c_ptr), value :: term
    end subroutine
    type(c_ptr) function c_last_error() bind(c, name='pdfrw_last_error')
      import
    end function
    integer(c_int) function c_refuse(message) bind(c, name='pdfrw_refuse')
      import; character(kind=c_char) :: message(*)
    end function
    integer(c_int) function c_use_threads(threads) bind(c, name='pdfrw_use_threads')
      import; integer(c_int), value :: threads
    end function
    integer(c_int) function c_set_open(name, error_type, set) bind(c, name='pdfrw_set_open')
      import; character(kind=c_char) :: name(*), error_type(*); type(c_ptr) :: set
    end function
    integer(c_int) function c_set_size(set, m) bind(c, name='pdfrw_set_size')
      import; type(c_ptr), value :: set; integer(c_int) :: m
    end function
    integer(c_int) function c_set_xf(set, flavour, n, x, q, m, xf) bind(c, name='pdfrw_set_xf')
      import; type(c_ptr), value :: set; integer(c_int), value :: flavour, n, m
      real(c_double) :: x(*), q(*), xf(*)
    end function
    integer(c_int) function c_set_prior(set, n, delta_chi2, k, prior) bind(c, name='pdfrw_set_prior')
      import; type(c_ptr), value :: set; integer(c_int), value :: n, k; real(c_double) :: delta_chi2(*)
      type(c_ptr) :: prior
    end function
    integer(c_int) function c_prior_create(error_type, m, confidence_level, n, delta_chi2, n_steps, steps, &
            k, prior) bind(c, name='pdfrw_prior_create')
      import; character(kind=c_char) :: error_type(*); integer(c_int), value :: m, n, n_steps, k
      real(c_double), value :: confidence_level; real(c_double) :: delta_chi2(*), steps(*)
      type(c_ptr) :: prior
    end function
    integer(c_int) function c_prior_size(prior, k) bind(c, name='pdfrw_prior_size')
      import; type(c_ptr), value :: prior; integer(c_int) :: k
    end function
    integer(c_int) function c_data_create(data) bind(c, name='pdfrw_data_create')
      import; type(c_ptr) :: data
    end function
    integer(c_int) function c_data_add(data, name, n, values, m, predictions, errors, weight) &
        bind(c, name='pdfrw_data_add')
      import; type(c_ptr), value :: data; character(kind=c_char) :: name(*); integer(c_int), value :: n, m
      real(c_double) :: values(*), predictions(*); type(c_errors) :: errors; real(c_double), value :: weight
    end function
    integer(c_int) function c_data_get_size(data, n) bind(c, name='pdfrw_data_get_size')
      import; type(c_ptr), value :: data; integer(c_int) :: n
    end function
    integer(c_int) function c_prior_apply_xfitter_convention(prior) &
        bind(c, name='pdfrw_prior_apply_xfitter_convention')
      import; type(c_ptr), value :: prior
    end function
    integer(c_int) function c_compute_chi2_table(prior, data, with_pdf, without_pdf, n, partial, n_points) &
        bind(c, name='pdfrw_compute_chi2_table')
      import; type(c_ptr), value :: prior, data; type(pdfrw_chi2_parts) :: with_pdf, without_pdf
      integer(c_int), value :: n; real(c_double) :: partial(*); integer(c_int) :: n_points(*)
    end function
    integer(c_int) function c_parameters_create(parameters) bind(c, name='pdfrw_parameters_create')
      import; type(c_ptr) :: parameters
    end function
    integer(c_int) function c_parameters_add(parameters, parameter) bind(c, name='pdfrw_parameters_add')
      import; type(c_ptr), value :: parameters; type(c_parameter) :: parameter
    end function
    integer(c_int) function c_profile_with_options(prior, data, options, result) &
        bind(c, name='pdfrw_profile_with_options')
      import; type(c_ptr), value :: prior, data; type(c_profile_options) :: options; type(c_ptr) :: result
    end function
    integer(c_int) function c_reweight(prior, data, options, result) bind(c, name='pdfrw_reweight')
      import; type(c_ptr), value :: prior, data; type(c_reweight_options) :: options; type(c_ptr) :: result
    end function
    integer(c_int) function c_convert_to_replicas(source, n, seed, asymmetric, centred, result) &
        bind(c, name='pdfrw_convert_to_replicas')
      import; type(c_source) :: source; integer(c_int), value :: n, asymmetric, centred
      integer(c_int64_t), value :: seed; type(c_ptr) :: result
    end function
    integer(c_int) function c_convert_to_symmetric(source, result) bind(c, name='pdfrw_convert_to_symmetric')
      import; type(c_source) :: source; type(c_ptr) :: result
    end function
    integer(c_int) function c_rescale(source, confidence_level, result) bind(c, name='pdfrw_rescale')
      import; type(c_source) :: source; real(c_double), value :: confidence_level; type(c_ptr) :: result
    end function
    integer(c_int) function c_unweight(source, n, weights, m, result) bind(c, name='pdfrw_unweight')
      import; type(c_source) :: source; integer(c_int), value :: n, m; real(c_double) :: weights(*)
      type(c_ptr) :: result
    end function
    integer(c_int) function c_compress(source, n, m, observables, k, max_variance_lost, result) &
        bind(c, name='pdfrw_compress')
      import; type(c_source) :: source; integer(c_int), value :: n, m, k; real(c_double) :: observables(*)
      real(c_double), value :: max_variance_lost; type(c_ptr) :: result
    end function
    integer(c_int) function c_convert_to_hessian(set, k, max_variance_lost, result) &
        bind(c, name='pdfrw_convert_to_hessian')
      import; type(c_ptr), value :: set; integer(c_int), value :: k
      real(c_double), value :: max_variance_lost; type(c_ptr) :: result
    end function
    integer(c_int) function c_convert_from_fit(source, k, w, covariance, linear, result) &
        bind(c, name='pdfrw_convert_from_fit')
      import; type(c_source) :: source; integer(c_int), value :: k, linear
      real(c_double) :: w(*), covariance(*); type(c_ptr) :: result
    end function
    integer(c_int) function c_result_get_figure(result, name, figure) bind(c, name='pdfrw_result_get_figure')
      import; type(c_ptr), value :: result; character(kind=c_char) :: name(*); real(c_double) :: figure
    end function
    integer(c_int) function c_result_summary(result, summary) bind(c, name='pdfrw_result_summary')
      import; type(c_ptr), value :: result; type(pdfrw_summary) :: summary
    end function
    integer(c_int) function c_result_verdict(result, text) bind(c, name='pdfrw_result_verdict')
      import; type(c_ptr), value :: result; type(c_ptr) :: text
    end function
    integer(c_int) function c_result_array_size(result, name, n) bind(c, name='pdfrw_result_array_size')
      import; type(c_ptr), value :: result; character(kind=c_char) :: name(*); integer(c_int) :: n
    end function
    integer(c_int) function c_result_array(result, name, n, values) bind(c, name='pdfrw_result_array')
      import; type(c_ptr), value :: result; character(kind=c_char) :: name(*); integer(c_int), value :: n
      real(c_double) :: values(*)
    end function
    integer(c_int) function c_result_apply(result, n, m, old, m_new, new) bind(c, name='pdfrw_result_apply')
      import; type(c_ptr), value :: result; integer(c_int), value :: n, m, m_new
      real(c_double) :: old(*), new(*)
    end function
    integer(c_int) function c_result_uncertainty(result, n, m, old, central, plus, minus) &
        bind(c, name='pdfrw_result_uncertainty')
      import; type(c_ptr), value :: result; integer(c_int), value :: n, m
      real(c_double) :: old(*), central(*), plus(*), minus(*)
    end function
    integer(c_int) function c_result_write(result, source, output_directory, flags) &
        bind(c, name='pdfrw_result_write')
      import; type(c_ptr), value :: result, source; character(kind=c_char) :: output_directory(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_chi2_create(prior, data, term) bind(c, name='pdfrw_chi2_create')
      import; type(c_ptr), value :: prior, data; type(c_ptr) :: term
    end function
    integer(c_int) function c_chi2_create_with_tolerance(prior, data, term) &
        bind(c, name='pdfrw_chi2_create_with_tolerance')
      import; type(c_ptr), value :: prior, data; type(c_ptr) :: term
    end function
    integer(c_int) function c_chi2_copy(term, copy) bind(c, name='pdfrw_chi2_copy')
      import; type(c_ptr), value :: term; type(c_ptr) :: copy
    end function
    integer(c_int) function c_chi2_set_data(term, n, values) bind(c, name='pdfrw_chi2_set_data')
      import; type(c_ptr), value :: term; integer(c_int), value :: n; real(c_double) :: values(*)
    end function
    integer(c_int) function c_chi2_value(term, n, predictions, chi2) bind(c, name='pdfrw_chi2_value')
      import; type(c_ptr), value :: term; integer(c_int), value :: n; real(c_double) :: predictions(*), chi2
    end function
    integer(c_int) function c_chi2_gradient(term, n, predictions, chi2, gradient) &
        bind(c, name='pdfrw_chi2_gradient')
      import; type(c_ptr), value :: term; integer(c_int), value :: n
      real(c_double) :: predictions(*), chi2, gradient(*)
    end function
    integer(c_int) function c_chi2_w(term, k, w) bind(c, name='pdfrw_chi2_w')
      import; type(c_ptr), value :: term; integer(c_int), value :: k; real(c_double) :: w(*)
    end function
    integer(c_int) function c_chi2_hessian(term, n, m, slopes, hessian) bind(c, name='pdfrw_chi2_hessian')
      import; type(c_ptr), value :: term; integer(c_int), value :: n, m
      real(c_double) :: slopes(*), hessian(*)
    end function
  end interface

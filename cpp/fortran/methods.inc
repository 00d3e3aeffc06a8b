  ! Hessian and Bayesian reweighting, and the callbacks of the former.

  subroutine pdfrw_profile(prior, data, result, approximation, new_delta_chi2, status, parameters, &
                           central_model, exact_model, user_data, remove, max_iterations)
    type(pdfrw_prior), intent(in) :: prior
    type(pdfrw_data), intent(in) :: data
    type(pdfrw_result), intent(out) :: result
    integer, intent(in), optional :: approximation, max_iterations
    real(dp), intent(in), optional :: new_delta_chi2
    integer, intent(out), optional :: status
    type(pdfrw_parameters), intent(in), optional :: parameters
    procedure(pdfrw_central_model), optional :: central_model
    procedure(pdfrw_exact_model), optional :: exact_model
    class(*), intent(inout), optional, target :: user_data
    logical, intent(in), optional :: remove
    type(callback_context), target :: context
    integer, target :: placeholder
    type(c_profile_options) :: options

    options = c_profile_options(get_integer_or_zero(approximation), get_integer_or_zero(max_iterations), &
                                get_flag_or_zero(remove), get_real_or_zero(new_delta_chi2), c_null_ptr, &
                                c_null_funptr, c_null_funptr, c_null_ptr)
    options%user_data = c_loc(context)
    if (present(parameters)) options%parameters = parameters%handle
    if (present(central_model)) then
      context%central_model => central_model
      options%central_model = c_funloc(call_central_model)
    end if
    if (present(exact_model)) then
      context%exact_model => exact_model
      options%exact_model = c_funloc(call_exact_model)
    end if
    placeholder = 0
    context%user_data => placeholder
    if (present(user_data)) context%user_data => user_data
    call report_status(c_profile_with_options(prior%handle, data%handle, options, result%handle), status)
  end subroutine

  integer(c_int) function call_central_model(n_parameters, parameters, n_points, predictions, address) &
      result(status) bind(c, name='')
    integer(c_int), value :: n_parameters, n_points
    real(c_double), intent(in) :: parameters(n_parameters)
    real(c_double), intent(inout) :: predictions(n_points)
    type(c_ptr), value :: address
    type(callback_context), pointer :: context
    call c_f_pointer(address, context)
    status = 0
    call context%central_model(parameters, predictions, context%user_data, status)
  end function

  integer(c_int) function call_exact_model(n_pdfs, n_members, coefficients, n_parameters, parameters, &
                                           n_points, predictions, address) result(status) bind(c, name='')
    integer(c_int), value :: n_pdfs, n_members, n_parameters, n_points
    real(c_double), intent(in) :: coefficients(n_members, n_pdfs), parameters(n_parameters, n_pdfs)
    real(c_double), intent(inout) :: predictions(n_points, n_pdfs)
    type(c_ptr), value :: address
    type(callback_context), pointer :: context
    call c_f_pointer(address, context)
    status = 0
    call context%exact_model(coefficients, parameters, predictions, context%user_data, status)
  end function

  subroutine pdfrw_reweight(prior, data, result, formula, n_replicas, seed, divisor, asymmetric, &
                            n_unweighted, status)
    type(pdfrw_prior), intent(in) :: prior
    type(pdfrw_data), intent(in) :: data
    type(pdfrw_result), intent(out) :: result
    integer, intent(in), optional :: formula, n_replicas, seed, n_unweighted
    real(dp), intent(in), optional :: divisor
    logical, intent(in), optional :: asymmetric
    integer, intent(out), optional :: status
    type(c_reweight_options) :: options
    options = c_reweight_options(get_integer_or_zero(n_replicas), get_integer_or_zero(seed), &
                                 get_real_or_zero(divisor), get_integer_or_zero(formula), &
                                 get_flag_or_zero(asymmetric), get_integer_or_zero(n_unweighted))
    call report_status(c_reweight(prior%handle, data%handle, options, result%handle), status)
  end subroutine

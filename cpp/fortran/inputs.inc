  ! Sets, priors, data and parameters.

  subroutine pdfrw_set_open(name, set, error_type, status)
    character(*), intent(in) :: name
    type(pdfrw_set), intent(out) :: set
    character(*), intent(in), optional :: error_type
    integer, intent(out), optional :: status
    integer :: code
    if (present(error_type)) then
      code = c_set_open(to_c_string(name), to_c_string(error_type), set%handle)
    else
      code = c_set_open(to_c_string(name), c_null_char, set%handle)
    end if
    if (code == PDFRW_OK) code = c_set_size(set%handle, set%n_members)
    call report_status(code, status)
  end subroutine

  subroutine pdfrw_set_xf(set, flavour, x, q, xf, status)
    type(pdfrw_set), intent(in) :: set
    integer, intent(in) :: flavour
    real(dp), intent(in) :: x(:), q(:)
    real(dp), allocatable, intent(out) :: xf(:, :)
    integer, intent(out), optional :: status
    if (has_size_mismatch(size(q), size(x), 'values of q', status)) return
    allocate(xf(size(x), set%n_members))
    call report_status(c_set_xf(set%handle, flavour, size(x), x, q, set%n_members, xf), status)
  end subroutine

  subroutine pdfrw_set_prior(set, prior, delta_chi2, n_directions, status)
    type(pdfrw_set), intent(in) :: set
    type(pdfrw_prior), intent(out) :: prior
    real(dp), intent(in), optional :: delta_chi2(:)
    integer, intent(in), optional :: n_directions
    integer, intent(out), optional :: status
    real(dp), allocatable :: tolerances(:)
    integer :: code
    call copy_optional_array(delta_chi2, tolerances)
    code = c_set_prior(set%handle, size(tolerances), tolerances, get_integer_or_zero(n_directions), &
                       prior%handle)
    if (code == PDFRW_OK) code = c_prior_size(prior%handle, prior%n_directions)
    call report_status(code, status)
  end subroutine

  subroutine pdfrw_prior_create(error_type, n_members, prior, delta_chi2, steps, confidence_level, &
                                n_directions, status)
    character(*), intent(in) :: error_type
    integer, intent(in) :: n_members
    type(pdfrw_prior), intent(out) :: prior
    real(dp), intent(in), optional :: delta_chi2(:), steps(:), confidence_level
    integer, intent(in), optional :: n_directions
    integer, intent(out), optional :: status
    real(dp), allocatable :: tolerances(:), dz(:)
    integer :: code
    call copy_optional_array(delta_chi2, tolerances)
    call copy_optional_array(steps, dz)
    code = c_prior_create(to_c_string(error_type), n_members, get_real_or_zero(confidence_level), &
                          size(tolerances), tolerances, size(dz), dz, get_integer_or_zero(n_directions), &
                               prior%handle)
    if (code == PDFRW_OK) code = c_prior_size(prior%handle, prior%n_directions)
    call report_status(code, status)
  end subroutine

  subroutine pdfrw_prior_apply_xfitter_convention(prior, status)
    type(pdfrw_prior), intent(inout) :: prior
    integer, intent(out), optional :: status
    call report_status(c_prior_apply_xfitter_convention(prior%handle), status)
  end subroutine

  subroutine pdfrw_data_add(data, name, values, predictions, uncorrelated, correlated, covariance, &
                            source_names, multiplicative, weight, project, status)
    type(pdfrw_data), intent(inout) :: data
    character(*), intent(in) :: name
    real(dp), intent(in) :: values(:), predictions(:, :)
    real(dp), intent(in), optional :: uncorrelated(:), correlated(:, :), covariance(:, :), weight
    character(*), intent(in), optional :: source_names(:)
    logical, intent(in), optional :: multiplicative(:), project
    integer, intent(out), optional :: status
    ! In Fortran 2003, c_loc needs an allocatable target, so the arguments are copied.
    real(dp), allocatable, target :: sigma(:), beta(:, :), matrix(:, :)
    character(kind=c_char), allocatable, target :: characters(:, :)
    type(c_ptr), allocatable, target :: names(:)
    integer(c_int), allocatable, target :: multiplicative_flags(:)
    type(c_errors) :: errors
    real(dp) :: data_weight
    integer :: n, k, code

    n = size(values)
    errors = c_errors(c_null_ptr, c_null_ptr, c_null_ptr, c_null_ptr, c_null_ptr, 0, &
                      get_flag_or_zero(project))
    if (has_size_mismatch(size(predictions, 1), n, 'rows of predictions(points, members)', status)) return
    if (present(uncorrelated)) then
      if (has_size_mismatch(size(uncorrelated), n, 'uncorrelated errors', status)) return
      sigma = uncorrelated
      if (n > 0) errors%uncorrelated = c_loc(sigma)
    end if
    if (present(covariance)) then
      if (has_size_mismatch(size(covariance, 1), n, 'rows of the covariance', status)) return
      if (has_size_mismatch(size(covariance, 2), n, 'columns of the covariance', status)) return
      matrix = covariance
      if (n > 0) errors%covariance = c_loc(matrix)
    end if
    if (present(correlated)) then
      if (has_size_mismatch(size(correlated, 1), n, 'rows of correlated(points, sources)', status)) return
      beta = correlated
      errors%n_sources = size(beta, 2)
      if (size(beta) > 0) errors%correlated = c_loc(beta)
    end if
    if (present(multiplicative)) then
      if (has_size_mismatch(size(multiplicative), errors%n_sources, 'entries in multiplicative', &
          status)) return
      multiplicative_flags = merge(1, 0, multiplicative)
      if (size(multiplicative_flags) > 0) errors%multiplicative = c_loc(multiplicative_flags)
    end if
    if (present(source_names)) then
      if (has_size_mismatch(size(source_names), errors%n_sources, 'source names', status)) return
      allocate(characters(len(source_names) + 1, size(source_names)), names(size(source_names)))
      do k = 1, size(names)
        characters(:len_trim(source_names(k)) + 1, k) = transfer(to_c_string(source_names(k)), [c_null_char])
        names(k) = c_loc(characters(1, k))
      end do
      if (size(names) > 0) errors%source_names = c_loc(names)
    end if
    data_weight = 1
    if (present(weight)) data_weight = weight

    code = PDFRW_OK
    if (.not. c_associated(data%handle)) code = c_data_create(data%handle)
    if (code == PDFRW_OK) &
      code = c_data_add(data%handle, to_c_string(name), n, values, size(predictions, 2), predictions, &
                        errors, data_weight)
    call report_status(code, status)
  end subroutine

  ! `templates` is (points, nodes). `members` holds LHAPDF's member numbers, which start at 0.
  subroutine pdfrw_parameters_add(parameters, name, value, step, nodes, templates, members, relative, &
                                  prior_mean, prior_sigma, status)
    type(pdfrw_parameters), intent(inout) :: parameters
    character(*), intent(in) :: name
    real(dp), intent(in) :: value
    real(dp), intent(in), optional :: step, nodes(:), templates(:, :), prior_mean, prior_sigma
    integer, intent(in), optional :: members(:)
    logical, intent(in), optional :: relative
    integer, intent(out), optional :: status
    character(kind=c_char), allocatable, target :: characters(:)
    real(dp), allocatable, target :: node_values(:), template_values(:, :)
    integer(c_int), allocatable, target :: member_numbers(:)
    type(c_parameter) :: input
    integer :: code

    allocate(characters(len_trim(name) + 1))
    characters(:) = transfer(to_c_string(name), characters)
    call copy_optional_array(nodes, node_values)
    input = c_parameter(c_null_ptr, value, get_real_or_zero(step), size(node_values), 0, c_null_ptr, &
                        c_null_ptr, c_null_ptr, get_flag_or_zero(relative), get_real_or_zero(prior_mean), &
                        get_real_or_zero(prior_sigma))
    input%name = c_loc(characters)
    if (input%n_nodes > 0) input%nodes = c_loc(node_values)
    if (present(templates)) then
      if (has_size_mismatch(size(templates, 2), input%n_nodes, 'columns of templates(points, nodes)', &
          status)) return
      template_values = templates
      input%n_points = size(templates, 1)
      if (size(templates) > 0) input%templates = c_loc(template_values)
    end if
    if (present(members)) then
      if (has_size_mismatch(size(members), input%n_nodes, 'members for the nodes', status)) return
      member_numbers = members
      if (size(members) > 0) input%members = c_loc(member_numbers)
    end if

    code = PDFRW_OK
    if (.not. c_associated(parameters%handle)) code = c_parameters_create(parameters%handle)
    if (code == PDFRW_OK) code = c_parameters_add(parameters%handle, input)
    call report_status(code, status)
  end subroutine

  ! Conversions between error types. `source` is a pdfrw_set or a pdfrw_prior.

  subroutine pdfrw_convert_to_replicas(source, n_replicas, result, seed, asymmetric, centred, status)
    class(pdfrw_source), intent(in) :: source
    integer, intent(in) :: n_replicas
    type(pdfrw_result), intent(out) :: result
    integer, intent(in), optional :: seed
    logical, intent(in), optional :: asymmetric, centred
    integer, intent(out), optional :: status
    integer :: centred_flag
    centred_flag = 1
    if (present(centred)) centred_flag = merge(1, 0, centred)
    call report_status(c_convert_to_replicas(to_c_source(source), n_replicas, &
                       int(get_integer_or_zero(seed), c_int64_t), get_flag_or_zero(asymmetric), &
                       centred_flag, result%handle), status)
  end subroutine

  subroutine pdfrw_convert_to_symmetric(source, result, status)
    class(pdfrw_source), intent(in) :: source
    type(pdfrw_result), intent(out) :: result
    integer, intent(out), optional :: status
    call report_status(c_convert_to_symmetric(to_c_source(source), result%handle), status)
  end subroutine

  subroutine pdfrw_rescale(source, confidence_level, result, status)
    class(pdfrw_source), intent(in) :: source
    real(dp), intent(in) :: confidence_level
    type(pdfrw_result), intent(out) :: result
    integer, intent(out), optional :: status
    call report_status(c_rescale(to_c_source(source), confidence_level, result%handle), status)
  end subroutine

  subroutine pdfrw_unweight(source, weights, result, n_replicas, status)
    class(pdfrw_source), intent(in) :: source
    real(dp), intent(in) :: weights(:)
    type(pdfrw_result), intent(out) :: result
    integer, intent(in), optional :: n_replicas
    integer, intent(out), optional :: status
    call report_status(c_unweight(to_c_source(source), size(weights), weights, &
                       get_integer_or_zero(n_replicas), result%handle), status)
  end subroutine

  subroutine pdfrw_compress(source, observables, result, n_directions, max_variance_lost, status)
    class(pdfrw_source), intent(in) :: source
    real(dp), intent(in) :: observables(:, :)
    type(pdfrw_result), intent(out) :: result
    integer, intent(in), optional :: n_directions
    real(dp), intent(in), optional :: max_variance_lost
    integer, intent(out), optional :: status
    call report_status(c_compress(to_c_source(source), size(observables, 1), size(observables, 2), &
                       observables, get_integer_or_zero(n_directions), get_real_or_zero(max_variance_lost), &
                       result%handle), status)
  end subroutine

  subroutine pdfrw_convert_to_hessian(set, result, n_directions, max_variance_lost, status)
    type(pdfrw_set), intent(in) :: set
    type(pdfrw_result), intent(out) :: result
    integer, intent(in), optional :: n_directions
    real(dp), intent(in), optional :: max_variance_lost
    integer, intent(out), optional :: status
    call report_status(c_convert_to_hessian(set%handle, get_integer_or_zero(n_directions), &
                       get_real_or_zero(max_variance_lost), result%handle), status)
  end subroutine

  subroutine pdfrw_convert_from_fit(source, w, covariance, result, linear, status)
    class(pdfrw_source), intent(in) :: source
    real(dp), intent(in) :: w(:), covariance(:, :)
    type(pdfrw_result), intent(out) :: result
    logical, intent(in), optional :: linear
    integer, intent(out), optional :: status
    if (has_size_mismatch(size(covariance, 1), size(w), 'rows of the covariance', status)) return
    if (has_size_mismatch(size(covariance, 2), size(w), 'columns of the covariance', status)) return
    call report_status(c_convert_from_fit(to_c_source(source), size(w), w, covariance, &
                       get_flag_or_zero(linear), result%handle), status)
  end subroutine

  type(c_source) function to_c_source(source)
    class(pdfrw_source), intent(in) :: source
    to_c_source = c_source(c_null_ptr, c_null_ptr)
    select type (source)
    class is (pdfrw_set)
      to_c_source%set = source%handle
    class is (pdfrw_prior)
      to_c_source%prior = source%handle
    end select
  end function

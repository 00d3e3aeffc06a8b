  ! The procedures behind pdfrw_free.

  subroutine free_set(object)
    type(pdfrw_set), intent(inout) :: object
    call c_set_free(object%handle)
    object%handle = c_null_ptr
  end subroutine

  subroutine free_prior(object)
    type(pdfrw_prior), intent(inout) :: object
    call c_prior_free(object%handle)
    object%handle = c_null_ptr
  end subroutine

  subroutine free_data(object)
    type(pdfrw_data), intent(inout) :: object
    call c_data_free(object%handle)
    object%handle = c_null_ptr
  end subroutine

  subroutine free_parameters(object)
    type(pdfrw_parameters), intent(inout) :: object
    call c_parameters_free(object%handle)
    object%handle = c_null_ptr
  end subroutine

  subroutine free_result(object)
    type(pdfrw_result), intent(inout) :: object
    call c_result_free(object%handle)
    object%handle = c_null_ptr
  end subroutine

  subroutine free_chi2(object)
    type(pdfrw_chi2), intent(inout) :: object
    call c_chi2_free(object%handle)
    object%handle = c_null_ptr
  end subroutine

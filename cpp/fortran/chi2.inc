  ! The chi2 table, and the profiled chi2 as a term for another fit.

  ! `partial` is (data sets, 2): column 1 is with the PDF uncertainty, and column 2 without it.
  subroutine pdfrw_compute_chi2_table(prior, data, with_pdf_uncertainty, without_pdf_uncertainty, partial, &
                                      n_points, status)
    type(pdfrw_prior), intent(in) :: prior
    type(pdfrw_data), intent(in) :: data
    type(pdfrw_chi2_parts), intent(out), optional :: with_pdf_uncertainty, without_pdf_uncertainty
    real(dp), allocatable, intent(out), optional :: partial(:, :)
    integer, allocatable, intent(out), optional :: n_points(:)
    integer, intent(out), optional :: status
    type(pdfrw_chi2_parts) :: with_pdf, without_pdf
    real(dp), allocatable :: terms(:, :)
    integer, allocatable :: point_counts(:)
    integer :: n, code
    code = c_data_get_size(data%handle, n)
    if (code == PDFRW_OK) then
      allocate(terms(n, 2), point_counts(n))
      code = c_compute_chi2_table(prior%handle, data%handle, with_pdf, without_pdf, n, terms, point_counts)
    end if
    call report_status(code, status)
    if (code /= PDFRW_OK) return
    if (present(with_pdf_uncertainty)) with_pdf_uncertainty = with_pdf
    if (present(without_pdf_uncertainty)) without_pdf_uncertainty = without_pdf
    if (present(partial)) call move_alloc(terms, partial)
    if (present(n_points)) call move_alloc(point_counts, n_points)
  end subroutine

  subroutine pdfrw_chi2_create(prior, data, term, status)
    type(pdfrw_prior), intent(in) :: prior
    type(pdfrw_data), intent(in) :: data
    type(pdfrw_chi2), intent(out) :: term
    integer, intent(out), optional :: status
    call report_status(c_chi2_create(prior%handle, data%handle, term%handle), status)
  end subroutine

  subroutine pdfrw_chi2_create_with_tolerance(prior, data, term, status)
    type(pdfrw_prior), intent(in) :: prior
    type(pdfrw_data), intent(in) :: data
    type(pdfrw_chi2), intent(out) :: term
    integer, intent(out), optional :: status
    call report_status(c_chi2_create_with_tolerance(prior%handle, data%handle, term%handle), status)
  end subroutine

  subroutine pdfrw_chi2_copy(term, copy, status)
    type(pdfrw_chi2), intent(in) :: term
    type(pdfrw_chi2), intent(out) :: copy
    integer, intent(out), optional :: status
    call report_status(c_chi2_copy(term%handle, copy%handle), status)
  end subroutine

  subroutine pdfrw_chi2_set_data(term, values, status)
    type(pdfrw_chi2), intent(inout) :: term
    real(dp), intent(in) :: values(:)
    integer, intent(out), optional :: status
    call report_status(c_chi2_set_data(term%handle, size(values), values), status)
  end subroutine

  ! The caller sizes `gradient` and `w`, so that nothing is allocated.
  subroutine pdfrw_chi2_value(term, theory, chi2, gradient, w, status)
    type(pdfrw_chi2), intent(inout) :: term
    real(dp), intent(in) :: theory(:)
    real(dp), intent(out) :: chi2
    real(dp), intent(out), optional :: gradient(:), w(:)
    integer, intent(out), optional :: status
    integer :: code
    if (present(gradient)) then
      if (has_size_mismatch(size(gradient), size(theory), 'entries in the gradient', status)) return
      code = c_chi2_gradient(term%handle, size(theory), theory, chi2, gradient)
    else
      code = c_chi2_value(term%handle, size(theory), theory, chi2)
    end if
    if (code == PDFRW_OK .and. present(w)) code = c_chi2_w(term%handle, size(w), w)
    call report_status(code, status)
  end subroutine

  subroutine pdfrw_chi2_hessian(term, slopes, hessian, status)
    type(pdfrw_chi2), intent(in) :: term
    real(dp), intent(in) :: slopes(:, :)
    real(dp), allocatable, intent(out) :: hessian(:, :)
    integer, intent(out), optional :: status
    allocate(hessian(size(slopes, 2), size(slopes, 2)))
    call report_status(c_chi2_hessian(term%handle, size(slopes, 1), size(slopes, 2), slopes, hessian), status)
  end subroutine

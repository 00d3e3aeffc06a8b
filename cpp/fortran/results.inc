  ! The accessors of a result.

  subroutine pdfrw_result_summary(result, summary, verdict, status)
    type(pdfrw_result), intent(in) :: result
    type(pdfrw_summary), intent(out) :: summary
    character(:), allocatable, intent(out), optional :: verdict
    integer, intent(out), optional :: status
    type(c_ptr) :: text
    integer :: code
    code = c_result_summary(result%handle, summary)
    if (code == PDFRW_OK) code = c_result_verdict(result%handle, text)
    if (code == PDFRW_OK .and. present(verdict)) call read_c_string(text, verdict)
    call report_status(code, status)
  end subroutine

  subroutine pdfrw_result_get_figure(result, name, value, status)
    type(pdfrw_result), intent(in) :: result
    character(*), intent(in) :: name
    real(dp), intent(out) :: value
    integer, intent(out), optional :: status
    call report_status(c_result_get_figure(result%handle, to_c_string(name), value), status)
  end subroutine

  subroutine pdfrw_result_array(result, name, values, status)
    type(pdfrw_result), intent(in) :: result
    character(*), intent(in) :: name
    real(dp), allocatable, intent(out) :: values(:)
    integer, intent(out), optional :: status
    integer :: n, code
    code = c_result_array_size(result%handle, to_c_string(name), n)
    if (code == PDFRW_OK) allocate(values(n))
    if (code == PDFRW_OK) code = c_result_array(result%handle, to_c_string(name), n, values)
    call report_status(code, status)
  end subroutine

  subroutine pdfrw_result_apply(result, old, new, status)
    type(pdfrw_result), intent(in) :: result
    real(dp), intent(in) :: old(:, :)
    real(dp), allocatable, intent(out) :: new(:, :)
    integer, intent(out), optional :: status
    type(pdfrw_summary) :: summary
    integer :: code
    code = c_result_summary(result%handle, summary)
    if (code == PDFRW_OK) then
      ! Trailing members that are omitted from `old` are also omitted from `new`.
      allocate(new(size(old, 1), max(0, summary%n_new_members - summary%n_old_members + size(old, 2))))
      code = c_result_apply(result%handle, size(old, 1), size(old, 2), old, size(new, 2), new)
    end if
    call report_status(code, status)
  end subroutine

  subroutine pdfrw_result_uncertainty(result, old, central, plus, minus, status)
    type(pdfrw_result), intent(in) :: result
    real(dp), intent(in) :: old(:, :)
    real(dp), allocatable, intent(out) :: central(:), plus(:), minus(:)
    integer, intent(out), optional :: status
    allocate(central(size(old, 1)), plus(size(old, 1)), minus(size(old, 1)))
    call report_status(c_result_uncertainty(result%handle, size(old, 1), size(old, 2), old, central, plus, &
                       minus), status)
  end subroutine

  subroutine pdfrw_result_write(result, source, folder, overwrite, drop_variations, force, status)
    type(pdfrw_result), intent(in) :: result
    type(pdfrw_set), intent(in) :: source
    character(*), intent(in) :: folder
    logical, intent(in), optional :: overwrite, drop_variations, force
    integer, intent(out), optional :: status
    call report_status(c_result_write(result%handle, source%handle, to_c_string(folder), &
                               get_flag_or_zero(overwrite) + 2 * get_flag_or_zero(drop_variations) + &
                               4 * get_flag_or_zero(force)), status)
  end subroutine

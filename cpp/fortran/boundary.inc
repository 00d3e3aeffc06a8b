  ! The thread limit, error reporting, and the conversion of arguments for C.

  function pdfrw_last_error() result(text)
    character(:), allocatable :: text
    call read_c_string(c_last_error(), text)
  end function

  subroutine pdfrw_use_threads(threads, status)
    integer, intent(in) :: threads
    integer, intent(out), optional :: status
    call report_status(c_use_threads(threads), status)
  end subroutine

  subroutine report_status(code, status)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer, intent(in) :: code
    integer, intent(out), optional :: status
    if (present(status)) status = code
    if (present(status) .or. code == PDFRW_OK) return
    write (error_unit, '(a)') pdfrw_last_error()
    stop 1
  end subroutine

  ! Reports an input error unless the sizes are equal. For extents that the C interface does not receive.
  logical function has_size_mismatch(actual_size, expected_size, array_name, status)
    integer, intent(in) :: actual_size, expected_size
    character(*), intent(in) :: array_name
    integer, intent(out), optional :: status
    character(200) :: message
    has_size_mismatch = actual_size /= expected_size
    if (.not. has_size_mismatch) return
    write (message, '(a, i0, 3a, i0, a)') 'there are ', actual_size, ' ', array_name, ', but ', &
           expected_size, ' are needed'
    call report_status(c_refuse(to_c_string(message)), status)
  end function

  pure function to_c_string(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: to_c_string
    to_c_string = trim(text) // c_null_char
  end function

  subroutine read_c_string(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: characters(:)
    interface
      integer(c_size_t) function strlen(address) bind(c)
        import; type(c_ptr), value :: address
      end function
    end interface
    call c_f_pointer(address, characters, [strlen(address)])
    allocate(character(size(characters)) :: text)
    if (len(text) > 0) text = transfer(characters, text)
  end subroutine

  ! An absent argument becomes zero, or empty, which selects the default in C.
  pure integer function get_integer_or_zero(argument)
    integer, intent(in), optional :: argument
    get_integer_or_zero = 0
    if (present(argument)) get_integer_or_zero = argument
  end function

  pure integer function get_flag_or_zero(argument)
    logical, intent(in), optional :: argument
    get_flag_or_zero = 0
    if (present(argument)) get_flag_or_zero = merge(1, 0, argument)
  end function

  pure real(dp) function get_real_or_zero(argument)
    real(dp), intent(in), optional :: argument
    get_real_or_zero = 0
    if (present(argument)) get_real_or_zero = argument
  end function

  subroutine copy_optional_array(argument, list)
    real(dp), intent(in), optional :: argument(:)
    real(dp), allocatable, intent(out) :: list(:)
    allocate(list(0))
    if (present(argument)) list = argument
  end subroutine

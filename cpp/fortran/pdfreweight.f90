! The Fortran 2003 interface. Compile this file with your program, and use the module pdfreweight.
! pdfreweight.h documents each routine under the same name.

module pdfreweight_c
  use, intrinsic :: iso_c_binding
  implicit none

  include 'c_bindings.inc'
end module

! Arrays are (points, members) and (points, systematics). On failure a routine stops the program with its
! error message or, if `status` is present, sets it to the error code.
! Allocatable results are allocated by the routine.
module pdfreweight
  use pdfreweight_c
  implicit none
  private
  public :: pdfrw_summary, pdfrw_last_error, pdfrw_use_threads, pdfrw_free, pdfrw_set_open, pdfrw_set_xf, &
            pdfrw_set_prior, pdfrw_prior_create, pdfrw_data_add, pdfrw_profile, pdfrw_reweight, &
            pdfrw_result_summary, pdfrw_result_array, pdfrw_result_apply, pdfrw_result_uncertainty, &
            pdfrw_result_write, pdfrw_chi2_create, pdfrw_chi2_copy, pdfrw_chi2_set_data, pdfrw_chi2_value, &
            pdfrw_chi2_hessian, pdfrw_chi2_create_with_tolerance, pdfrw_chi2_parts, &
            pdfrw_compute_chi2_table, pdfrw_prior_apply_xfitter_convention, pdfrw_parameters_add, &
            pdfrw_central_model, pdfrw_exact_model, pdfrw_result_get_figure, pdfrw_convert_to_replicas, &
            pdfrw_convert_to_symmetric, pdfrw_convert_to_hessian, pdfrw_convert_from_fit, pdfrw_rescale, &
            pdfrw_unweight, pdfrw_compress

  integer, parameter :: dp = c_double
  integer, parameter, public :: &
    PDFRW_OK = 0, PDFRW_INPUT_ERROR = 1, PDFRW_CONVERGENCE_ERROR = 2, PDFRW_OUTPUT_ERROR = 3, &
    PDFRW_OUT_OF_MEMORY = 4, PDFRW_INTERNAL_ERROR = 5, PDFRW_CALLBACK_ERROR = 6, &
    PDFRW_AUTOMATIC = -1, PDFRW_HIGHEST = 0, PDFRW_LINEAR = 1, PDFRW_QUADRATIC = 2, PDFRW_CUBIC = 3, &
    PDFRW_GIELE_KELLER = 0, PDFRW_CHI_SQUARED = 1, &
    PDFRW_RELIABLE = 0, PDFRW_CAUTION = 1, PDFRW_UNRELIABLE = 2, PDFRW_UNUSABLE = 3

  type, abstract, public :: pdfrw_source
  end type
  type, extends(pdfrw_source), public :: pdfrw_set
    type(c_ptr), private :: handle = c_null_ptr
    integer :: n_members = 0
  end type
  type, extends(pdfrw_source), public :: pdfrw_prior
    type(c_ptr), private :: handle = c_null_ptr
    integer :: n_directions = 0
  end type
  type, public :: pdfrw_data
    type(c_ptr), private :: handle = c_null_ptr
  end type
  type, public :: pdfrw_parameters
    type(c_ptr), private :: handle = c_null_ptr
  end type
  type, public :: pdfrw_result
    type(c_ptr), private :: handle = c_null_ptr
  end type
  type, public :: pdfrw_chi2
    type(c_ptr), private :: handle = c_null_ptr
  end type

  ! `user_data` is the argument of pdfrw_profile, or an integer placeholder if that was absent.
  ! `status` is 0 on entry. Any other value on return ends the fit with PDFRW_CALLBACK_ERROR.
  abstract interface
    subroutine pdfrw_central_model(parameters, predictions, user_data, status)
      import :: dp
      real(dp), intent(in) :: parameters(:)
      real(dp), intent(out) :: predictions(:)
      class(*), intent(inout) :: user_data
      integer, intent(inout) :: status
    end subroutine
    ! The arrays are (members, PDFs), (parameters, PDFs) and (points, PDFs).
    subroutine pdfrw_exact_model(coefficients, parameters, predictions, user_data, status)
      import :: dp
      real(dp), intent(in) :: coefficients(:, :), parameters(:, :)
      real(dp), intent(out) :: predictions(:, :)
      class(*), intent(inout) :: user_data
      integer, intent(inout) :: status
    end subroutine
  end interface

  ! Passed through C as the user pointer, so that callbacks need no global state.
  type :: callback_context
    procedure(pdfrw_central_model), pointer, nopass :: central_model => null()
    procedure(pdfrw_exact_model), pointer, nopass :: exact_model => null()
    class(*), pointer :: user_data => null()
  end type

  interface pdfrw_free
    module procedure free_set, free_prior, free_data, free_parameters, free_result, free_chi2
  end interface

contains

  include 'inputs.inc'

  include 'methods.inc'

  include 'conversions.inc'

  include 'results.inc'

  include 'chi2.inc'

  include 'handles.inc'

  include 'boundary.inc'
end module

! The routines that the Fortran example omits, compared with analytic results. test_linking.py builds it.
module failing_model
  implicit none
contains
  ! Counts its calls in `user_data`, if that is an integer, and fails for a nonzero parameter.
  subroutine predict_or_fail(parameters, predictions, user_data, status)
    double precision, intent(in) :: parameters(:)
    double precision, intent(out) :: predictions(:)
    class(*), intent(inout) :: user_data
    integer, intent(inout) :: status
    predictions = 10
    select type (user_data)
    type is (integer)
      user_data = user_data + 1
    end select
    if (abs(parameters(1)) > 0) status = 7
  end subroutine
end module

program test_fortran
  use pdfreweight
  use failing_model
  implicit none
  call run_tests()

contains

  subroutine assert_true(condition, label)
    logical, intent(in) :: condition
    character(*), intent(in) :: label
    if (condition) return
    print '(4a)', 'FAILED ', label, '; the last error is: ', pdfrw_last_error()
    stop 2
  end subroutine

  logical function is_close(a, b)
    double precision, intent(in) :: a(:), b(:)
    is_close = size(a) == size(b) .and. all(abs(a - b) < 1d-12)
  end function

  subroutine run_tests()
    double precision, parameter :: predictions(1, 3) = reshape([10d0, 12d0, 8d0], [1, 3]), one(1, 1) = 1
    double precision, allocatable :: values(:), table(:, :)
    double precision :: chi2, w(1), gradient(2)
    character(:), allocatable :: verdict
    type(pdfrw_prior) :: prior
    type(pdfrw_data) :: data
    type(pdfrw_result) :: result
    type(pdfrw_summary) :: summary
    type(pdfrw_chi2) :: term, copy
    type(pdfrw_parameters) :: parameters
    integer :: status, call_count

    call pdfrw_use_threads(1)
    call pdfrw_prior_create('hessian', 3, prior, status=status)
    call assert_true(status == PDFRW_INPUT_ERROR .and. index(pdfrw_last_error(), 'tolerance') > 0, &
                     'no tolerance')
    call pdfrw_prior_create('hessian', 3, prior, [4d0])
    call pdfrw_profile(prior, data, result, status=status)
    call assert_true(status == PDFRW_INPUT_ERROR, 'no data')
    call pdfrw_data_add(data, 'a', [11d0], transpose(predictions), [1d0], status=status)
    call assert_true(status == PDFRW_INPUT_ERROR .and. index(pdfrw_last_error(), '3 rows') > 0, 'transposed')

    ! Names of unequal length are one systematic, so chi2 = 4 w^2 + s^2 + 2 (2 w - 1 - s)^2.
    call pdfrw_data_add(data, 'a', [11d0], predictions, [1d0], one, source_names=['lumi   '])
    call pdfrw_data_add(data, 'b', [11d0], predictions, correlated=1.1d0 * one, covariance=one, &
                        source_names=['lumi'], multiplicative=[.true.])
    call pdfrw_profile(prior, data, result, PDFRW_LINEAR, status=status)
    call assert_true(status == PDFRW_OK .and. prior%n_directions == 1, 'profile')
    call pdfrw_result_summary(result, summary, verdict)
    call assert_true(is_close([summary%penalty, summary%chi2_after], [0.16d0, 0.24d0]), 'summary')
    call assert_true(summary%n_data == 2 .and. index(verdict, 'by name: lumi') > 0, 'verdict')
    call pdfrw_result_array(result, 'nuisances', values)
    call assert_true(is_close(values, [-0.4d0]), 'nuisances')
    call pdfrw_result_apply(result, predictions, table)
    call assert_true(is_close(table(1, :), 10.4d0 + [0, 2, -2] * sqrt(0.6d0)), 'apply')

    call pdfrw_chi2_create_with_tolerance(prior, data, term)
    call pdfrw_chi2_copy(term, copy)
    call pdfrw_chi2_set_data(copy, [12d0, 12d0])
    call pdfrw_chi2_value(copy, [10d0, 10d0], chi2, gradient, w)
    call assert_true(is_close([chi2, gradient, w], [1.6d0, -0.8d0, -0.8d0, 0.4d0]), 'gradient')
    call pdfrw_chi2_value(term, [10d0, 10d0], chi2)
    call pdfrw_chi2_hessian(term, reshape([1d0, 1d0], [2, 1]), table)
    call assert_true(is_close([chi2, table], [0.4d0, 0.8d0]), 'hessian')
    call pdfrw_chi2_value(term, [10d0, 10d0], chi2, gradient(:1), status=status)
    call assert_true(status == PDFRW_INPUT_ERROR, 'short gradient')

    call pdfrw_free(result)
    call pdfrw_parameters_add(parameters, 'mass', 0d0, nodes=[1d0, 2d0], templates=one, status=status)
    call assert_true(status == PDFRW_INPUT_ERROR .and. index(pdfrw_last_error(), '1 columns') > 0, 'nodes')
    call pdfrw_parameters_add(parameters, 'mass', 0d0, nodes=[1d0, 2d0], members=[1], status=status)
    call assert_true(status == PDFRW_INPUT_ERROR .and. index(pdfrw_last_error(), '1 members') > 0, 'members')
    call pdfrw_parameters_add(parameters, 'mass', 0d0, step=1d0)
    call_count = 0
    call pdfrw_profile(prior, data, result, parameters=parameters, central_model=predict_or_fail, &
                       user_data=call_count, status=status)
    call assert_true(status == PDFRW_CALLBACK_ERROR .and. call_count > 0, 'callback with user_data')
    call pdfrw_profile(prior, data, result, parameters=parameters, central_model=predict_or_fail, &
                       status=status)
    call assert_true(index(pdfrw_last_error(), 'returned the status 7') > 0, 'callback without user_data')
    call pdfrw_convert_from_fit(prior, [0d0, 0d0], one, result, status=status)
    call assert_true(status == PDFRW_INPUT_ERROR .and. index(pdfrw_last_error(), '1 rows') > 0, 'covariance')
    call pdfrw_convert_to_symmetric(prior, result)
    call pdfrw_result_apply(result, predictions, table)
    call assert_true(is_close(table(1, :), [10d0, 12d0]), 'conversion of a prior')

    call pdfrw_free(parameters)
    call pdfrw_free(copy)
    call pdfrw_free(term)
    call pdfrw_free(result)
    call pdfrw_free(data)
    call pdfrw_free(prior)
    call pdfrw_free(prior)
  end subroutine
end program

! Pseudodata for the gluon at three points, with two correlated systematics: gluon CT14nlo out/New
program gluon
  use pdfreweight
  implicit none
  character(1000) :: name, output_directory

  if (command_argument_count() /= 2) then
    print '(a)', 'usage: gluon SET OUTPUT_DIRECTORY'
    stop 1
  end if
  call get_command_argument(1, name)
  call get_command_argument(2, output_directory)
  call run_example()

contains

  subroutine run_example()
    character(*), parameter :: line = '(a, 3es23.14)'
    double precision :: beta(3, 2), chi2, gradient(3)
    double precision, allocatable :: predictions(:, :), nuisances(:), central(:), plus(:), minus(:)
    type(pdfrw_set) :: pdf
    type(pdfrw_prior) :: prior
    type(pdfrw_data) :: data
    type(pdfrw_result) :: result
    type(pdfrw_summary) :: summary
    type(pdfrw_chi2) :: term

    call pdfrw_set_open(name, pdf)
    call pdfrw_set_prior(pdf, prior)
    call pdfrw_set_xf(pdf, 21, [0.01d0, 0.1d0, 0.3d0], [100d0, 100d0, 100d0], predictions)
    beta(:, 1) = [0.04d0, 0.005d0, 0.0004d0]
    beta(:, 2) = [0.01d0, 0d0, -0.001d0]
    call pdfrw_data_add(data, 'gluon', [7.9d0, 0.87d0, 0.08d0], predictions, &
                        uncorrelated=[0.02d0, 0.004d0, 0.001d0], correlated=beta)

    ! Hessian reweighting, to a new set.
    call pdfrw_profile(prior, data, result)
    call pdfrw_result_summary(result, summary)
    call pdfrw_result_array(result, 'nuisances', nuisances)
    call pdfrw_result_uncertainty(result, predictions, central, plus, minus)
    call pdfrw_result_write(result, pdf, output_directory)
    call pdfrw_free(result)
    print line, 'chi2', summary%chi2_before, summary%chi2_after, summary%penalty
    print line, 'nuisances', nuisances
    print line, 'central', central
    print line, 'plus', plus
    print line, 'minus', minus

    ! Bayesian reweighting.
    call pdfrw_reweight(prior, data, result, n_replicas=20000, seed=7)
    call pdfrw_result_summary(result, summary)
    call pdfrw_result_uncertainty(result, predictions, central, plus, minus)
    call pdfrw_free(result)
    print line, 'n_eff', summary%n_eff
    print line, 'std', plus

    ! A term for another fit, here at the central member's predictions.
    call pdfrw_chi2_create(prior, data, term)
    call pdfrw_chi2_value(term, predictions(:, 1), chi2, gradient)
    print line, 'term', chi2
    print line, 'gradient', gradient

    call pdfrw_free(term)
    call pdfrw_free(data)
    call pdfrw_free(prior)
    call pdfrw_free(pdf)
  end subroutine
end program

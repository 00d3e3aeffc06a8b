! The chi2 table, the verdict's figures, free parameters, exact mode, removal and conversions.
! It needs the sets PDF4LHC21_40_pdfas and NNPDF30_nlo_as_0118.

! In Fortran 2003, a callback must be a module procedure or an external one.
module gluon_models
  use pdfreweight
  implicit none

  type :: gluon_table
    type(pdfrw_set) :: pdf
    double precision, allocatable :: xf(:, :)  ! (points, members)
  end type

contains

  ! The last parameter scales the central prediction.
  subroutine predict_central(parameters, predictions, user_data, status)
    double precision, intent(in) :: parameters(:)
    double precision, intent(out) :: predictions(:)
    class(*), intent(inout) :: user_data
    integer, intent(inout) :: status
    select type (gluon => user_data)
    type is (gluon_table)
      predictions = parameters(size(parameters)) * gluon%xf(:, 1)
    class default
      status = 1  ! ends the fit with PDFRW_CALLBACK_ERROR
    end select
  end subroutine

  ! An observable that is quadratic in the gluon, as a cross section with two hadrons is.
  subroutine predict_exactly(coefficients, parameters, predictions, user_data, status)
    double precision, intent(in) :: coefficients(:, :), parameters(:, :)
    double precision, intent(out) :: predictions(:, :)
    class(*), intent(inout) :: user_data
    integer, intent(inout) :: status
    if (size(parameters, 1) /= 0) status = 2
    select type (gluon => user_data)
    type is (gluon_table)
      predictions = matmul(gluon%xf, coefficients)**2 / spread(gluon%xf(:, 1), 2, size(coefficients, 2))
    class default
      status = 1
    end select
  end subroutine
end module

program features
  use gluon_models
  implicit none
  character(*), parameter :: line = '(a, 6es23.14)'
  call run_example()

contains

  subroutine run_example()
    type(gluon_table) :: gluon
    type(pdfrw_prior) :: prior
    type(pdfrw_data) :: data
    type(pdfrw_result) :: result
    double precision :: minimum

    call load_gluon('PDF4LHC21_40_pdfas', gluon)
    call pdfrw_set_prior(gluon%pdf, prior, delta_chi2=[10d0])
    call pdfrw_data_add(data, 'gluon', [8.1d0, 0.87d0, 0.08d0], gluon%xf, &
                        uncorrelated=[0.1d0, 0.02d0, 0.005d0])

    call print_goodness_of_fit(prior, data)
    call fit_parameters(prior, data, gluon)

    call pdfrw_profile(prior, data, result, exact_model=predict_exactly, user_data=gluon)
    call pdfrw_result_get_figure(result, 'true_minimum', minimum)
    print line, 'true_minimum', minimum
    call print_band('exact', result, gluon)

    call pdfrw_profile(prior, data, result, remove=.true.)
    call print_band('removed', result, gluon)

    call pdfrw_prior_apply_xfitter_convention(prior)
    call pdfrw_profile(prior, data, result, PDFRW_AUTOMATIC)
    call print_band('xfitter', result, gluon)

    call convert_hessian_set(gluon)
    call convert_replica_set()
    call symmetrise_pairs()

    call pdfrw_free(data)
    call pdfrw_free(prior)
    call pdfrw_free(gluon%pdf)
  end subroutine

  subroutine load_gluon(set_name, gluon)
    character(*), intent(in) :: set_name
    type(gluon_table), intent(out) :: gluon
    call pdfrw_set_open(set_name, gluon%pdf)
    call pdfrw_set_xf(gluon%pdf, 21, [0.01d0, 0.1d0, 0.3d0], [100d0, 100d0, 100d0], gluon%xf)
  end subroutine

  ! Prints the new central values and upper uncertainties of the gluon, and frees `result`.
  subroutine print_band(name, result, gluon)
    character(*), intent(in) :: name
    type(pdfrw_result), intent(inout) :: result
    type(gluon_table), intent(in) :: gluon
    double precision, allocatable :: central(:), plus(:), minus(:)
    call pdfrw_result_uncertainty(result, gluon%xf, central, plus, minus)
    print line, name, central, plus
    call pdfrw_free(result)
  end subroutine

  subroutine print_goodness_of_fit(prior, data)
    type(pdfrw_prior), intent(in) :: prior
    type(pdfrw_data), intent(in) :: data
    type(pdfrw_chi2_parts) :: with_pdf, without_pdf
    type(pdfrw_result) :: result
    double precision, allocatable :: partial(:, :)
    double precision :: p_values(2)

    call pdfrw_compute_chi2_table(prior, data, with_pdf, without_pdf, partial)
    print line, 'chi2_table', with_pdf%total, with_pdf%p_value, with_pdf%pdf_penalty, without_pdf%total
    print line, 'partial', partial

    call pdfrw_profile(prior, data, result, PDFRW_AUTOMATIC)
    call pdfrw_result_get_figure(result, 'chi2_p_value', p_values(1))
    call pdfrw_result_get_figure(result, 'penalty_p_value', p_values(2))
    print line, 'p_values', p_values
    call pdfrw_free(result)
  end subroutine

  subroutine fit_parameters(prior, data, gluon)
    type(pdfrw_prior), intent(in) :: prior
    type(pdfrw_data), intent(in) :: data
    type(gluon_table), intent(inout) :: gluon
    double precision, parameter :: templates(3, 2) = reshape([1d0, 1d0, 1d0, 1d0, 1.02d0, 1.1d0], [3, 2])
    type(pdfrw_parameters) :: parameters
    type(pdfrw_result) :: result
    double precision, allocatable :: values(:), errors(:)

    call pdfrw_parameters_add(parameters, 'alpha_s', 0.118d0, nodes=[0.117d0, 0.119d0], members=[41, 42])
    call pdfrw_parameters_add(parameters, 'mass', 80d0, nodes=[79d0, 81d0], templates=templates, &
                              relative=.true.)
    call pdfrw_parameters_add(parameters, 'scale', 1d0, step=0.01d0, prior_mean=1d0, prior_sigma=0.02d0)
    call pdfrw_profile(prior, data, result, parameters=parameters, central_model=predict_central, &
                       user_data=gluon)
    call pdfrw_result_array(result, 'parameters', values)
    call pdfrw_result_array(result, 'parameter_errors', errors)
    print line, 'parameters', values
    print line, 'parameter_errors', errors
    call pdfrw_free(result)
    call pdfrw_free(parameters)
  end subroutine

  subroutine convert_hessian_set(gluon)
    type(gluon_table), intent(in) :: gluon
    double precision, parameter :: covariance(2, 2) = reshape([0.5d0, 0.1d0, 0.1d0, 0.8d0], [2, 2])
    type(pdfrw_result) :: result
    call pdfrw_convert_to_replicas(gluon%pdf, 50, result, seed=7)
    call print_band('replicas', result, gluon)
    call pdfrw_rescale(gluon%pdf, 90d0, result)
    call print_band('rescaled', result, gluon)
    call pdfrw_compress(gluon%pdf, gluon%xf, result, n_directions=2)
    call print_band('compressed', result, gluon)
    call pdfrw_convert_from_fit(gluon%pdf, [0.5d0, -0.2d0], covariance, result)
    call print_band('from_fit', result, gluon)
  end subroutine

  subroutine convert_replica_set()
    type(gluon_table) :: gluon
    type(pdfrw_result) :: result
    integer :: k
    call load_gluon('NNPDF30_nlo_as_0118', gluon)
    call pdfrw_unweight(gluon%pdf, [(dble(k), k = 1, 100)], result, n_replicas=20)
    call print_band('unweighted', result, gluon)
    call pdfrw_convert_to_hessian(gluon%pdf, result, n_directions=10)
    call print_band('hessian', result, gluon)
    call pdfrw_free(gluon%pdf)
  end subroutine

  subroutine symmetrise_pairs()
    type(pdfrw_prior) :: prior
    type(pdfrw_result) :: result
    double precision, allocatable :: new_values(:, :)
    call pdfrw_prior_create('hessian', 5, prior, delta_chi2=[1d0])
    call pdfrw_convert_to_symmetric(prior, result)
    call pdfrw_result_apply(result, reshape([10d0, 12d0, 9d0, 10.5d0, 9d0], [1, 5]), new_values)
    print line, 'symmetric', new_values
    call pdfrw_free(result)
    call pdfrw_free(prior)
  end subroutine
end program

"""The catalogue of tolerances."""

import pytest

import pdfreweight as pr
import toys


@pytest.mark.parametrize(
    ("name", "member_count", "error_type", "expected_tolerance", "expected_kind"),
    [
        ("CT18ZNNLO", 59, "hessian", 100, "global, taken from CT14"),
        ("CT18AsNNLO", 67, "hessian", 64.3, "average"),
        ("MSHT20nnlo_as118", 65, "hessian", 10, "average, second-hand"),
        ("MSHT20lo_as130", 61, "hessian", 10, "average, second-hand"),
        ("PDF4LHC21_40", 41, "symmhessian", 10, "convention"),
        ("PDF4LHC21_40_pdfas", 43, "symmhessian+as", 10, "convention"),
    ],
)
def test_origin_states_kind_of_tolerance(
    tmp_path, name, member_count, error_type, expected_tolerance, expected_kind
):
    prior = pr.PDFSet(toys.write_set(tmp_path / name, member_count, {"ErrorType": error_type})).prior()
    assert prior.delta_chi2 == pytest.approx(expected_tolerance)
    assert expected_kind in prior.origin


@pytest.mark.parametrize("name", ["MSHT20nnlo_as118", "PDF4LHC21_40"])
def test_set_with_other_member_count_has_no_tolerance(tmp_path, name):
    with pytest.raises(pr.InputError, match="tolerance is not known.*`convention=xfitter`") as error:
        pr.PDFSet(toys.write_set(tmp_path / name, 5)).prior()
    assert "unconfirmed" not in str(error.value)


def test_unconfirmed_tolerance_is_only_suggested(tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "ATLASpdf21_T3", 5))
    with pytest.raises(pr.InputError, match=r"not known.*unconfirmed value .* is 9 .*arXiv:2112\.11266"):
        pdf.prior()
    with pytest.raises(pr.InputError, match="choose from 1 to the set's 2$"):
        pdf.prior(9, n_eigenvectors=3)

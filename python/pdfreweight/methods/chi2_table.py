"""The chi2 table without a fit."""

from pdfreweight.errors import InputError
from pdfreweight.methods.combination import reconcile_datasets
from pdfreweight.methods.validation import check_predicted_sets
from pdfreweight.model.dataset import Datasets, as_datasets
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior, get_core_prior
from pdfreweight.results.chi2_table import Chi2Table, build_chi2_table


def compute_chi2_table(pdf: PDFSet | Prior, datasets: Datasets) -> Chi2Table:
    """The chi2 of data against a set, in its parts, with and without the PDF uncertainty at 68%.

    It needs no tolerance, and accepts data that the set already contains.
    """
    prior = pdf.prior(1) if isinstance(pdf, PDFSet) else pdf
    get_core_prior(prior)
    dataset_list = reconcile_datasets(as_datasets(datasets))
    if original_set := prior._get_original_set():
        check_predicted_sets(original_set, dataset_list)
    table = build_chi2_table(prior, dataset_list)
    if table.degrees_of_freedom == 0:
        raise InputError("a chi2 table needs a point with a finite uncertainty")
    return table

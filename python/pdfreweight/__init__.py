"""The impact of new data on parton distribution functions, without a global refit."""

from importlib import import_module

from pdfreweight.errors import ConvergenceError as ConvergenceError
from pdfreweight.errors import DownloadError as DownloadError
from pdfreweight.errors import Error as Error
from pdfreweight.errors import InputError as InputError
from pdfreweight.errors import OutputError as OutputError

# Names are imported on first use, so that the command can print its help without loading NumPy.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdfreweight import plots as plots
    from pdfreweight.downloads import download as download
    from pdfreweight.execution import instruction_set as instruction_set
    from pdfreweight.execution import set_progress as set_progress
    from pdfreweight.execution import set_threads as set_threads
    from pdfreweight.formats.dispatch import read_measurement as read_measurement
    from pdfreweight.methods import convert as convert
    from pdfreweight.methods import studies as studies
    from pdfreweight.methods.chi2 import Chi2 as Chi2
    from pdfreweight.methods.chi2_table import compute_chi2_table as compute_chi2_table
    from pdfreweight.methods.convert import draw_replicas as draw_replicas
    from pdfreweight.methods.joint_prior import JointPrior as JointPrior
    from pdfreweight.methods.profile import profile as profile
    from pdfreweight.methods.profiled_chi2 import ProfiledChi2 as ProfiledChi2
    from pdfreweight.methods.pseudodata import pseudodata as pseudodata
    from pdfreweight.methods.reweight import reweight as reweight
    from pdfreweight.methods.studies import scan_luminosity as scan_luminosity
    from pdfreweight.model.dataset import Dataset as Dataset
    from pdfreweight.model.ensemble import Uncertainty as Uncertainty
    from pdfreweight.model.parameter import Parameter as Parameter
    from pdfreweight.model.pdf_set import PDFSet as PDFSet
    from pdfreweight.model.prior import Prior as Prior
    from pdfreweight.pipeline.analysis import run_analysis as run_analysis
    from pdfreweight.pipeline.card import read_card as read_card
    from pdfreweight.pipeline.config import RunConfig as RunConfig
    from pdfreweight.pipeline.epump.translation import translate_epump_input as translate_epump_input
    from pdfreweight.pipeline.stored_comparison import compare as compare
    from pdfreweight.pipeline.xfitter.translation import translate_xfitter_input as translate_xfitter_input
    from pdfreweight.reports.writing import write_report as write_report
    from pdfreweight.results.accumulator import Accumulator as Accumulator
    from pdfreweight.results.accumulator import matching_tolerance as matching_tolerance
    from pdfreweight.results.comparison import Comparison as Comparison
    from pdfreweight.results.loading import load as load
    from pdfreweight.results.mixing import Mixing as Mixing
    from pdfreweight.results.profile_result import ProfileResult as ProfileResult
    from pdfreweight.results.result import Result as Result
    from pdfreweight.results.reweight_result import ReweightResult as ReweightResult
    from pdfreweight.theory.datasets import read_dataset as read_dataset
    from pdfreweight.theory.grid import Grid as Grid
    from pdfreweight.theory.predictions import predict as predict

    __version__: str
else:
    _SUBMODULES = {"convert": "methods.convert", "plots": "plots", "studies": "methods.studies"}
    _DEFINING_MODULES = {
        "Accumulator": "results.accumulator",
        "Chi2": "methods.chi2",
        "Comparison": "results.comparison",
        "Dataset": "model.dataset",
        "Grid": "theory.grid",
        "JointPrior": "methods.joint_prior",
        "Mixing": "results.mixing",
        "PDFSet": "model.pdf_set",
        "Parameter": "model.parameter",
        "Prior": "model.prior",
        "ProfileResult": "results.profile_result",
        "ProfiledChi2": "methods.profiled_chi2",
        "Result": "results.result",
        "ReweightResult": "results.reweight_result",
        "RunConfig": "pipeline.config",
        "Uncertainty": "model.ensemble",
        "compare": "pipeline.stored_comparison",
        "compute_chi2_table": "methods.chi2_table",
        "download": "downloads",
        "draw_replicas": "methods.convert",
        "instruction_set": "execution",
        "load": "results.loading",
        "matching_tolerance": "results.accumulator",
        "predict": "theory.predictions",
        "profile": "methods.profile",
        "pseudodata": "methods.pseudodata",
        "read_card": "pipeline.card",
        "read_dataset": "theory.datasets",
        "read_measurement": "formats.dispatch",
        "reweight": "methods.reweight",
        "run_analysis": "pipeline.analysis",
        "scan_luminosity": "methods.studies",
        "set_progress": "execution",
        "set_threads": "execution",
        "translate_epump_input": "pipeline.epump.translation",
        "translate_xfitter_input": "pipeline.xfitter.translation",
        "write_report": "reports.writing",
    }
    __all__ = [
        "ConvergenceError",
        "DownloadError",
        "Error",
        "InputError",
        "OutputError",
        *_SUBMODULES,
        *_DEFINING_MODULES,
    ]

    def __getattr__(name):
        if name in _SUBMODULES:
            value = import_module(f"{__name__}.{_SUBMODULES[name]}")
        elif name in _DEFINING_MODULES or name == "__version__":
            value = getattr(import_module(f"{__name__}.{_DEFINING_MODULES.get(name, '_core')}"), name)
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__():
        return __all__

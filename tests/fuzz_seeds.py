"""Fuzzing seeds: small valid files of each format, and a function that reads them."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import yaml

import pdfreweight as pr
from pdfreweight import formats
from pdfreweight.formats.epump import job, pds
from pdfreweight.formats.xfitter.steering import read_steering
from pdfreweight.pipeline.card import read_card
from pdfreweight.results.record import encode_record
from pdfreweight.theory.predictions import read_theory

PREDICTIONS = np.array([[10.0, 20], [11, 21], [9, 19.5]])
TABLE = '# remark\nx_low,x_high,value,uncorrelated,"lumi:M"\n0,1,10,1,0.5\n1,2,2e1,1.5,0.25\n'
HEPDATA = """independent_variables:
- header: {name: y}
  values: [{low: 0, high: 1}, {low: 1, high: 2}]
dependent_variables:
- header: {name: SIG, units: pb}
  qualifiers: [{name: SQRT(S), value: 7000}]
  values:
  - {value: 10, errors: [{symerror: 1, label: stat}, &a {symerror: 2%, label: lumi}]}
  - value: 20
    errors: [{asymerror: {plus: 1.5, minus: -1.4}, label: stat}, *a]
"""
HEPDATA_CSV = """#: name: Table 1
#: SQRT(S) [GeV],,,7000
y,y LOW,y HIGH,SIG [pb],stat +,stat -,lumi +,lumi -
0.5,0,1,10,1,-1,2%,-2%
1.5,1,2,20,1.5,-1.4,0.4,-0.4
"""
SUBMISSION = "comment: c\n---\nname: Table 1\ndata_file: a.yaml\n"
XFITTER = """&Data
 Name = 'A' ! remark
 NData = 2
 NColumn = 7
 ColumnType = 'Flag', 'Bin', 'Sigma', 4*'Error'
 ColumnName = 'f', 'y', 'Sigma', 'stat', 'uncor', 'lumi+', 'lumi-'
 Percent = F, 3*true
 SystScales(3) = 1.5
&End
1 0.5 10 1 2 3 -2
1 1.5 2D1 1.5 2 3 -3
"""
CORRELATION = """&StatCorr
 Name1 = 'A' Name2 = 'A' NIdColumns1 = 1 NIdColumns2 = 1 IdColumns1 = 'y' IdColumns2 = 'y'
 NCorr = 3 MatrixType = 'Statistical correlations'
/
0.5 0.5 1
0.5 1.5 0.3
1.5 1.5 1
"""
STEERING = """&InFiles NInputFiles = 1 InputFileNames(1) = 'steering.txt' /
&xFitter Chi2SettingsName = 'StatScale' Chi2Settings = 'NoRescale' AsymErrorsIterations = 10 /
&Systematics ListOfSources = 'lumi:A' PriorScaleName = 'lumi' PriorScaleFactor = 0.5 /
&Cuts ProcessName(1) = 'NC' Variable(1) = 'y' CutValueMin(1) = 0 CutValueMax(1) = 2 Dataset(1,1) = 3 /
"""
EPUMP = "* remark\nsources data stat uncor first\n1 1 2 3 4\nrows\n10 1 0.5 2\n20 1.5 0.5 3\n"
NNPDF = {
    "metadata.yaml": """setname: A
implemented_observables:
- observable_name: Y
  ndata: 2
  data_central: data.yaml
  kinematics: {file: bins.yaml}
  data_uncertainties: [errors.yaml]
  variants: {old: {data_uncertainties: [errors.yaml]}}
""",
    "data.yaml": "data_central: [10, 20]\n",
    "bins.yaml": "bins:\n- y: {min: 0, mid: null, max: 1}\n- y: {min: 1, mid: 1.5, max: 2}\n",
    "errors.yaml": """definitions:
  stat: {treatment: MULT, type: UNCORR}
  lumi: {treatment: ADD, type: LUMI}
bins: [{stat: 1, lumi: 0.2}, {stat: 1.5, lumi: 0.4}]
""",
}
CARD = """format_version: 1
method: profile
pdf: sets/Toy
delta_chi2: 4
overwrite: true
out: results
datasets:
  - {data: [data.csv], theory: {a: theory.csv}, weight: 2, cuts: [x_low >= 1]}
"""


def encode_npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def encode_zip(entries):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def build_result_json():
    data = pr.Dataset([10.5, 20], PREDICTIONS, uncorrelated=[1, 1])
    return encode_record(pr.profile(pr.Prior(1, delta_chi2=1), data).record)


def read_measurement(name, **options):
    data = formats.read_measurement(name, **options)
    return data, data.at_theory and data.at_theory(np.full(len(data), 15.0))


def load_result(name):
    result = pr.load(name)
    return str(result), result.mixing_matrix, result.apply(PREDICTIONS), result.original_set()


def read_hepdata(name):
    return read_measurement(name, systematics="correlated", symmetrise="average")


# Format name -> (files, reader). The reader receives the name of the first file, in the working directory.
SEEDS = {
    "table": ({"a.csv": TABLE}, read_measurement),
    "predictions": ({"a.txt": "y 0 1 2\n0.5 10 11 9\n1.5 20 21 19.5\n"}, formats.read_predictions),
    "covariance": ({"a.csv": ";0;1\n0;1,5;0,2\n1;0,2;2\n"}, formats.read_covariance),
    "tolerances": ({"a.txt": "member dz delta_chi2\n0 0 0\n1 1.5 9\n2 -2 10\n"}, formats.read_tolerances),
    "npy": ({"a.npy": encode_npy(np.eye(2))}, formats.read_covariance),
    "npz": (
        {"a.npz": encode_zip({"values.npy": encode_npy([10.0, 20]), "uncorrelated.npy": encode_npy([1, 2])})},
        read_measurement,
    ),
    "hepdata_yaml": ({"a.yaml": HEPDATA}, read_hepdata),
    "hepdata_record": ({"submission.yaml": SUBMISSION, "a.yaml": HEPDATA}, read_hepdata),
    "hepdata_zip": ({"a.zip": encode_zip({"submission.yaml": SUBMISSION, "a.yaml": HEPDATA})}, read_hepdata),
    "hepdata_csv": ({"a.csv": HEPDATA_CSV}, read_hepdata),
    "hepdata_json": ({"a.yaml": json.dumps(yaml.safe_load(HEPDATA), indent=0)}, read_hepdata),
    "xfitter_data": (
        {"a.dat": XFITTER, "a.corr": CORRELATION},
        lambda name: read_measurement(name, correlation="a.corr"),
    ),
    "xfitter_theory": (
        {"a.dat": XFITTER.replace("'Sigma'", "'Theory'").replace(" SystScales(3) = 1.5\n", "")},
        read_theory,
    ),
    "xfitter_steering": ({"steering.txt": STEERING}, lambda name: read_steering(Path(name))),
    "epump_sources": ({"a.data": EPUMP}, lambda name: read_measurement(name, epump_type=1)),
    "epump_correlations": ({"a.data": EPUMP + "pairs\n1 1 1\n1 2 0.3\n2 2 1\n"}, read_measurement),
    "epump_inverse": ({"a.data": "data\n10\n20\ninverse\nrow 1\n2 0.1\nrow 2\n3\n"}, read_measurement),
    "epump_theory": ({"a.theory": "column\n1\nm0\n10\n20\nm1\n11\n21\nm2\n9\n19.5\n"}, read_theory),
    "epump_job": (
        {"a.in": "+++\n1 1 C N N 100\n+++\na 2 Y 4 1\n+++\nold new\n", "a.tol": "pairs\n1\n9\n10\n"},
        lambda name: (job.read_job(Path(name)), job.read_tolerances(Path("a.tol"), 1)),
    ),
    "epump_pds": (
        {"a.00.pds": "title\n NX, NT\n 1 1\n Parton Distribution Table:\n 1.0 2E-1 3.0-101 4\n"},
        lambda _: pds.read_grids(Path("a"), 1),
    ),
    "nnpdf": (NNPDF, read_measurement),
    "card": ({"a.yaml": CARD}, lambda name: read_card(name)),
    "result": ({"result.json": build_result_json()}, load_result),
}

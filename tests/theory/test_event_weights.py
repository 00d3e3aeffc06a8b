"""Selecting weights, histogramming events and rejecting bad input, on generated LHE and YODA files."""

import gzip
import json
import os
import random
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from event_toys import (
    ERRORS,
    EVENTS,
    HEIGHTS,
    MEMBER_FACTORS,
    SCALE_FACTORS,
    WEIGHTS,
    format_lhe,
    format_yoda,
)
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight.model import predictions as prediction_model
from pdfreweight.theory.predictions import read_theory
from test_fuzz import has_valid_numbers, limit_resources, mutate_bytes

LEPTON_PT = {"histogram": "pt(l1)", "edges": [20, 40, 80]}
LEPTON_HEIGHTS = np.array([5 / 20, 6 / 40]) / 4
LEPTON_ERRORS = np.array([21**0.5 / 20, 6 / 40]) / 4
BLOCK_TYPES = ["HISTO1D_V2", "HISTO1D_V3", "ESTIMATE1D_V3", "SCATTER2D_V2"]


@pytest.fixture(autouse=True)
def _change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_yoda(text, selector="", **options):
    Path("toy.yoda").write_text(text)
    return read_theory(f"toy.yoda{selector}", **options)


def read_lhe(text, **options):
    Path("toy.lhe").write_text(text)
    return read_theory("toy.lhe", **LEPTON_PT | options)


def build_set(set_index):
    toys.write_set(Path("Toy"), info={"SetIndex": set_index})
    return pr.PDFSet(Path("Toy").absolute())


def name_members(template, first_id=1000, members=range(5)):
    return {template.format(first_id + member, member): MEMBER_FACTORS[member] for member in members}


@pytest.mark.parametrize("block_type", BLOCK_TYPES)
def test_yoda_block_types_give_heights_and_errors(block_type):
    predictions = read_yoda(format_yoda(block_type=block_type))
    assert_allclose(predictions.values, np.outer(MEMBER_FACTORS, HEIGHTS))
    assert_allclose(predictions.mc_uncertainty, ERRORS)
    assert_allclose(predictions.bins["bin_high"], [1, 3])


@pytest.mark.parametrize(("heights", "has_note"), [(ERRORS, True), (HEIGHTS, False)])
def test_single_entry_bins_get_note(heights, has_note):
    predictions = read_yoda(format_yoda(heights=heights), data_bins={"x": np.array([0.5, 2])})
    assert ("`ignore_mc_errors=True`" in " ".join(predictions.notes)) == has_note


def test_yoda_masked_bin_is_omitted():
    text = format_yoda(block_type="HISTO1D_V3").replace("3]\n", "3]\nMaskedBins: [1]\n")
    assert_allclose(read_yoda(text).values[0], HEIGHTS[1:])


def test_yoda_selectors_join_and_combine_histograms():
    text = format_yoda() + format_yoda(path="/TOY/g", heights=HEIGHTS + 1) + format_yoda(path="/RAW/TOY/g")
    assert_allclose(read_yoda(text, "#g#/TOY/h").values[0], [9, 4, 8, 3])
    ratio = read_theory(["toy.yoda#g", "toy.yoda#h"], observable="g1 / g2")
    assert_allclose(ratio.values[1], [9 / 8, 4 / 3])
    relative_errors = np.hypot(ERRORS / HEIGHTS, ERRORS / (HEIGHTS + 1))
    assert_allclose(ratio.mc_uncertainty, ratio.values[0] * relative_errors, rtol=1e-5)  # finite differences
    for selector, cause in (("", "several histograms"), ("#f", "no histogram has the path f")):
        with pytest.raises(pr.InputError, match=f"{cause}.*'toy.yoda#/TOY/h', from /TOY/h; /TOY/g$"):
            read_theory(f"toy.yoda{selector}")


@pytest.mark.parametrize(
    "template",
    [
        "MUR=1.0_MUF=1.0_PDF={}",
        "MUR=1__MUF=1__LHAPDF={}",
        "PDF_set_=_{}",
        " PDF set = {} ",
        "lhapdf={}",
        "PDF=  {} NNPDF30_nlo_as_0118",
        "PDF=1000 MemberID={1}",
        "AUX_MUR1.0_MUF1.0_PDF{}",
        "lhapdf1=27100 lhapdf2={}",
        "renscfact=1d0 facscfact=1d0 lhapdf1={0} lhapdf2={0}",
    ],
)
def test_weight_names_of_generators_identify_members(template):
    other_weights = {"MUR1_MUF1_DYN_SCALE1_PDF1000": 7, "muR=0.20000E+01 muF=1": 7, "hdamp=100": 7}
    weights = other_weights | name_members("ME_ONLY_MUR1_MUF1_PDF{}") | name_members(template)
    weights |= {name: 7 for name in weights if name.startswith("ME_ONLY")}
    if "NNPDF30" in template:  # two qualified series of the same ids cannot be told apart
        weights = other_weights | name_members(template)
    pdf = build_set(1000)
    assert_allclose(read_yoda(format_yoda(weights), pdf=pdf).values, np.outer(MEMBER_FACTORS, HEIGHTS))
    assert_allclose(read_lhe(format_lhe(weights), pdf=pdf).values, np.outer(MEMBER_FACTORS, LEPTON_HEIGHTS))


@pytest.mark.parametrize("set_index", [None, 0, 99_000_000])
def test_set_without_public_id_takes_only_series_of_its_size(set_index):
    weights = WEIGHTS | name_members("PDF{}", 2000, range(3))
    predictions = read_yoda(format_yoda(weights), pdf=build_set(set_index))
    assert_allclose(predictions.values[:, 0], 8 * MEMBER_FACTORS)
    assert "These ids are assumed to be those of Toy" in " ".join(predictions.notes)


def test_lhapdf_id_selects_among_series():
    text = format_yoda(WEIGHTS | {f"PDF{2000 + member}": 2 + member for member in range(5)})
    with pytest.raises(pr.InputError, match="1000 to 1004; 2000 to 2004 do not identify.*`lhapdf_id`"):
        read_yoda(text)
    assert_allclose(read_yoda(text, lhapdf_id=2000).values[:, 1], [6, 9, 12, 15, 18])
    pdf = build_set(3000)
    with pytest.raises(pr.InputError, match="not 3000 to 3004 for Toy.*`lhapdf_id`"):
        read_yoda(text, pdf=pdf)
    predictions = read_yoda(text, pdf=pdf, lhapdf_id=2000, xi_r=2)
    assert_allclose(predictions.values[0], 2 * SCALE_FACTORS[2, 1] * HEIGHTS)
    assert "variations of the nominal weight are assumed" in " ".join(predictions.notes)


@pytest.mark.parametrize("member", range(5))
def test_missing_member_is_rejected(member):
    weights = name_members("PDF{}", members=[other for other in range(5) if other != member])
    with pytest.raises(pr.InputError, match=rf"member {member} \(LHAPDF id 100{member}\) has no weight"):
        read_yoda(format_yoda(weights), pdf=build_set(1000))
    if member in (1, 2, 3):
        with pytest.raises(pr.InputError, match=f"member {member} .* has no weight"):
            read_yoda(format_yoda(weights))


def test_nominal_weight_is_member_0_unless_generated_with_another_set():
    weights, pdf = {"default": 1.0} | name_members("lhapdf={}", members=range(1, 5)), build_set(1000)
    assert_allclose(read_lhe(format_lhe(weights, pdf_id=1000)).values[:, 1], 0.0375 * MEMBER_FACTORS)
    assert "nominal weight is assumed" in " ".join(read_lhe(format_lhe(weights), pdf=pdf).notes)
    with pytest.raises(pr.InputError, match="member 0 .* has no weight"):
        read_lhe(format_lhe(weights, header="lhans1 5000"), pdf=pdf)
    with pytest.raises(pr.InputError, match="do not identify exactly one"):
        read_lhe(format_lhe(weights))


def test_missing_member_after_nominal_weight_is_rejected_without_set():
    weights = {"default": 1.0} | name_members("lhapdf={}", members=range(2, 5))
    with pytest.raises(pr.InputError, match="member 1 .* has no weight"):
        read_lhe(format_lhe(weights, pdf_id=1000))


def test_derived_set_needs_lhapdf_id():
    build_set(1000).write("Copy")
    with pytest.raises(pr.InputError, match="Copy was derived from another set.*`lhapdf_id`"):
        read_yoda(format_yoda(), pdf=pr.PDFSet(Path("Copy").absolute()))


def test_scale_weights_give_seven_point_variations():
    factors = [SCALE_FACTORS[scales] for scales in prediction_model.SCALE_FACTORS]
    predictions = read_lhe(format_lhe(), theory_errors="scales")
    assert_allclose(predictions.scale_variations, np.outer(factors, LEPTON_HEIGHTS))
    with pytest.raises(pr.InputError, match=r"\(xi_r, xi_f\) = \(1, 2\); the file has no scale weights"):
        read_yoda(format_yoda(name_members("PDF{}")), theory_errors="scales")


@pytest.mark.parametrize("style", ["madgraph", "powheg"])
@pytest.mark.parametrize(
    ("file_options", "factor"),
    [({}, 1), ({"header": " sum = event_norm ! comment"}, 4), ({"strategy": 3, "events": 2 * EVENTS}, 1)],
)
def test_lhe_normalisation_follows_header(style, file_options, factor):
    predictions = read_lhe(format_lhe(style=style, **file_options))
    assert_allclose(predictions.values, factor * np.outer(MEMBER_FACTORS, LEPTON_HEIGHTS))
    repetitions = len(file_options.get("events", EVENTS)) / len(EVENTS)
    assert_allclose(predictions.mc_uncertainty, factor * LEPTON_ERRORS / repetitions**0.5)


def test_unit_weights_are_scaled_to_cross_section():
    text = format_lhe(strategy=-3).replace("2.75 0.1", "27.5 0.1")
    assert_allclose(read_lhe(text).values[0], 10 * LEPTON_HEIGHTS)


def test_lhe_accepts_reordered_weights_fortran_exponents_and_crlf():
    text = re.sub(r"(<wgt id='1'>.*\n)(.*\n)", r"\2\1", format_lhe(), count=2)
    text = text.replace("e+0", "D+0").replace("\n", "\r\n")
    assert_allclose(read_lhe(text).values, np.outer(MEMBER_FACTORS, LEPTON_HEIGHTS))


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ("pt(l2)", 20),
        ("pt(lplus)", 20),
        ("eta(lminus)", np.log(3)),
        ("y(l1 + l2)", np.log(110 / 30) / 2),
        ("m(l1 + l2)", 3200**0.5),
        ("mt(l1, l2)", 2400**0.5),
        ("dphi(l1, j1)", np.pi),
        ("dr(l1, l2)", np.hypot(np.log(3), np.pi)),
        ("phi(l1) + energy(particle(11))", 50),
        ("max(pt(j1), pt(nu), 3) + 100 * n_leptons + n_jets", 211),
    ],
)
def test_event_variables_have_known_values(variable, expected):
    edges = [expected - 1e-6, expected + 1e-6]
    assert_allclose(read_lhe(format_lhe(events=EVENTS[:1]), histogram=variable, edges=edges).values[0], 1e6)


def test_cuts_and_function_select_events():
    def compute_lepton_pt(event):
        momenta = event.momenta[np.isin(abs(event.pdg_ids), (11, 13)) & (event.statuses == 1)]
        return np.hypot(momenta[:, 0], momenta[:, 1]).max() if len(momenta) == 2 else None

    expected = np.array([1 / 20, 6 / 40]) / 4
    assert_allclose(read_lhe(format_lhe(), event_cuts="pt(l2) > 10").values[0], expected)
    assert_allclose(read_lhe(format_lhe(), histogram=compute_lepton_pt).values[0], expected)
    vetoed = read_lhe(format_lhe(), event_cuts=["n_leptons == 2", "not pt(j1) > 20"])
    assert_allclose(vetoed.values[0], np.array([2 / 20, 6 / 40]) / 4)
    assert_allclose(read_theory("toy.lhe#pt(lminus)", edges=[20, 40, 80]).values[0], vetoed.values[0])


def test_monte_carlo_errors_enter_chi2_in_bins_of_data(command):
    pdf = build_set(1000)
    Path("toy.lhe").write_text(format_lhe())
    Path("data.csv").write_text("pt_low,pt_high,value,stat\n40,80,0.04,0.01\n20,40,0.07,0.01\n80,90,1,1\n")
    arguments = "profile --pdf Toy --delta-chi2 1 --data data.csv --theory toy.lhe --histogram pt(l1)"
    arguments += " --out out --overwrite"
    assert "bin 3 has no events" in command(*arguments.split(), status=2)
    for flags, errors in (([], LEPTON_ERRORS), (["--ignore-mc-errors"], 0)):
        command(*arguments.split(), "--cut", "pt_low < 80", *flags)
        result = json.loads(Path("out/result.json").read_text())
        expected = (([0.07, 0.04] - LEPTON_HEIGHTS) ** 2 / (0.01**2 + errors**2)).sum()
        assert result["chi2_before"] == pytest.approx(expected)
    dataset = pr.read_dataset(
        "data.csv", "toy.lhe", pdf=pdf, cuts="pt_low < 80", histogram=lambda event: event.momenta[-1, 3] + 14
    )
    pr.profile(pdf.prior(1), dataset).save("python_out")
    assert "<lambda>" in Path("python_out/result.json").read_text()
    assert_allclose(dataset.predictions[0], np.array([9 / 40, 2 / 20]) / 4)


def test_lhe_is_histogrammed_in_two_variables():
    Path("toy.lhe").write_text(format_lhe())
    rows = "20,40,0,0.5,0.08,0.1\n20,40,0.5,2.5,0.01,0.1\n40,80,0,0.5,0.07,0.1\n"
    Path("data.csv").write_text(f"pt_low,pt_high,eta_low,eta_high,value,stat\n{rows}")
    dataset = pr.read_dataset("data.csv", "toy.lhe", histogram={"eta": "abs(eta(l1))", "pt": "pt(l1)"})
    assert_allclose(dataset.predictions[0], np.array([3 / 10, 2 / 40, 6 / 20]) / 4)
    with pytest.raises(pr.InputError, match="binned in pt, eta; give `histogram` as NAME=TEXT"):
        pr.read_dataset("data.csv", "toy.lhe", histogram="pt(l1)")


def test_predict_writes_histogram_of_compressed_file(command):
    build_set(1000)
    Path("toy.lhe.gz").write_bytes(gzip.compress(format_lhe().encode()))
    command(
        *["predict", "toy.lhe.gz", "--pdf", "Toy", "--out", "t.csv", "--histogram", "pt(l1)"],
        "--edges",
        20,
        40,
        80,
    )
    assert_allclose(read_theory("t.csv").values, np.outer(MEMBER_FACTORS, LEPTON_HEIGHTS))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"histogram": None}, "give the variable of the events as `histogram`"),
        ({"edges": None}, "give `edges`"),
        ({"edges": [3, 2]}, "increasing order"),
        ({"histogram": "l1"}, "is not a variable"),
        ({"histogram": "pt(l9)"}, "'l9' is not known"),
        ({"histogram": "pt(3)"}, "expected a particle"),
        ({"histogram": "pt(j4)"}, "none of the 4 events"),
        ({"histogram": lambda event: [1, 2]}, "must return one number"),
        ({"event_cuts": "pt(l1)"}, "is not a condition"),
        ({"orders": "nlo"}, "`orders`"),
    ],
)
def test_invalid_lhe_options_are_rejected(options, message):
    with pytest.raises(pr.InputError, match=message):
        read_lhe(format_lhe(), **options)


def test_inapplicable_event_options_are_rejected():
    with pytest.raises(pr.InputError, match="`edges`"):
        read_yoda(format_yoda(), edges=[0, 1])
    Path("table.csv").write_text("0,1,2\n1.5,1.6,1.4\n")
    with pytest.raises(pr.InputError, match="`lhapdf_id`"):
        read_theory("table.csv", lhapdf_id=1000)


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"(?s)</LesHouchesEvents>.*", "", "must follow the last complete event"),
        (r"(?s)<event>.*</event>", "", "has no events"),
        (r"<wgt id='3'>.*\n", "", "line 29: this event lacks the weight '3'"),
        (r"2\.200+e\+00", "nan", "line 22: 'nan' is not a number"),
        (r"2\.200+e\+00", "2.2 3", "line 22: a weight of this event is not one number"),
        (r"4 1 2\.0", "999999999 1 2.0", "line 22: .* a particle count from 1 to 10000"),
        (r"4 1 2\.0", "3 1 2.0", "must have 3 particles"),
        (r"</event>", "", "do not alternate"),
        (r"<event>", "<eventgroup>\n<event>", "event groups"),
        (r"<event>", "<event ntries='3'>", "number of trials"),
        (r"(?s)(.*)", r"\1\1", "concatenated files"),
        (r"-4 1", "2 1", "IDWTUP = 2 is not supported"),
        (r"-4 1", "-4 1e18", "<init> must have 10 numbers"),
        (r"(?s)<initrwgt>.*</initrwgt>", "", "no weight names an LHAPDF id"),
    ],
)
def test_damaged_lhe_is_rejected(pattern, replacement, message):
    with pytest.raises(pr.InputError, match=message):
        read_lhe(re.sub(pattern, replacement, format_lhe(), count=1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_yoda()[:-30], "line 91: .* truncated"),
        (2 * format_yoda(), "occurs twice"),
        (format_yoda(block_type="PROFILE1D_V2"), "has PROFILE1D_V2; the supported types"),
        (format_yoda().replace("1 3 6.6", "1 4 6.6"), "line 10: the bins of this variation"),
        (format_yoda().replace("0 1 8.0", "0 1 x"), "line 1: 'x' is not a number"),
        (format_yoda().replace("0 1 8.0", "0 1 nan"), "bin 1 has no finite value"),
        (format_yoda(block_type="HISTO1D_V3").replace("0, 1, 3", "0, 1"), "2 edges need 3 rows"),
    ],
    ids=range(7),
)
def test_damaged_yoda_is_rejected(text, message):
    with pytest.raises(pr.InputError, match=message):
        read_yoda(text)


def test_section_without_end_is_rejected_in_bounded_memory():
    Path("toy.lhe.gz").write_bytes(gzip.compress(b"<LesHouchesEvents>") + 4000 * gzip.compress(b" " * 2**20))
    with limit_resources(), pytest.raises(pr.InputError, match="within the limit of 32 MiB"):
        read_theory("toy.lhe.gz", **LEPTON_PT)


def test_lhe_memory_does_not_grow_with_event_count(monkeypatch):
    monkeypatch.setattr("pdfreweight.theory.events.sections._READ_SIZE", 10_000)
    monkeypatch.setattr("pdfreweight.theory.events.lhe_events._BATCH_BYTES", 10_000)
    peaks = []
    for repetitions in (100, 500):
        Path("toy.lhe").write_text(format_lhe(events=repetitions * EVENTS))
        tracemalloc.start()
        predictions = read_theory("toy.lhe", **LEPTON_PT)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert_allclose(predictions.values[0], LEPTON_HEIGHTS)
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("layout", ["madgraph", "powheg", *BLOCK_TYPES])
def test_mutated_event_files_give_finite_values_or_input_error(layout):
    is_yoda = layout in BLOCK_TYPES
    seed = (format_yoda(block_type=layout) if is_yoda else format_lhe(style=layout)).encode()
    path, options = Path("toy.yoda" if is_yoda else "toy.lhe"), {} if is_yoda else LEPTON_PT
    rejected_count, case_count = 0, int(os.environ.get("PDFREWEIGHT_FUZZ_CASES", 50))
    for case_index in range(case_count):
        rng, text = random.Random(f"{layout} {case_index}"), seed
        for _ in range(rng.choice([1, 1, 2, 4])):
            text = mutate_bytes(text, rng)
        path.unlink(missing_ok=True)
        path.write_bytes(text)
        try:
            with limit_resources():
                assert has_valid_numbers(read_theory(path, theory_errors="scales", **options)), case_index
        except pr.InputError:
            rejected_count += 1
    assert 0 < rejected_count < case_count


@pytest.mark.parametrize("line_ending", ["\r", "\r\n"])
@pytest.mark.parametrize(("read", "format_text"), [(read_lhe, format_lhe), (read_yoda, format_yoda)])
def test_line_endings_do_not_change_predictions(read, format_text, line_ending):
    pdf, text = build_set(1000), format_text()
    expected = read(text, pdf=pdf).values
    np.testing.assert_array_equal(read(text.replace("\n", line_ending), pdf=pdf).values, expected)

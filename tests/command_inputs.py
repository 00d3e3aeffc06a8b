"""Input files, flags and helpers for the tests that run the command."""

import json

DATA = "x,value,uncorrelated,sys1,sys2\n1,10,1,0.5,0.1\n2,20,1,0.5,0.2\n3,33,2,0.5,0.3\n"
PREDICTIONS = "0,1,2,3,4\n11,12,10,11,11\n21,22,20,21.5,20.5\n30,31,29,32,28\n"
BINNED_DATA = "x_low,x_high,value,uncorrelated,lumi\n0,1,10,1,0.5\n1,2,20,1,0.5\n2,4,33,2,0.5\n"
PREDICTION_ROWS = ["11,12,10,11,11", "21,22,20,21.5,20.5", "30,31,29,32,28"]
DATA_FLAGS = "--data data.csv --theory theory.csv"
PRIOR_FLAGS = "--error-type hessian --delta-chi2 4"
SET_FLAGS = "--pdf Toy --delta-chi2 4"
INPUT_FILES = {
    "data.csv": DATA,
    "copy.csv": DATA,
    "theory.csv": PREDICTIONS,
    "other.csv": "value,uncorrelated,sys1\n10,1,0.5\n22,1,0.5\n31,2,0.5\n",
    "three.csv": "0,1,2\n1,2,3\n1,2,3\n1,2,3\n",
    "k.csv": "k\n1.1\n1.2\n1.3\n",
    "unit.txt": "1 0 0\n0 1 0\n0 0 1\n",
}


def read_w(output_directory):
    with open(f"{output_directory}/result.json") as file:
        return json.load(file)["w"]


def run_and_read_record(command, output_directory, *arguments):
    command(*arguments, "--out", output_directory)
    return json.loads((output_directory / "result.json").read_text())


def build_input_arguments(case, pdf="CT14nlo"):
    return "--pdf", pdf, "--data", case / "data.csv", "--theory", case / "predictions.csv"


def format_predictions(header, *bins):
    return "\n".join(
        [f"{header}0,1,2,3,4", *map(str.__add__, bins or [""] * 3, PREDICTION_ROWS, strict=True)]
    )

"""`read_dataset` compares the bins of the predictions with those of the data."""

import pytest

import pdfreweight as pr
from command_inputs import BINNED_DATA, format_predictions


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (format_predictions("x_low,x_high,", "0,1,", "1,2.001,", "2.001,4,"), None),
        (format_predictions("y_min,y_max,", "0,1,", "1,2,", "2,4,"), None),
        (format_predictions("eta,", "0.5,", "1.5,", "3,"), None),
        (
            format_predictions("x_low,x_high,", "0,1,", "1,3,", "3,4,"),
            "point 2: the data have x 1 to 2, and the predictions x 1 to 3",
        ),
        (format_predictions("eta,", "3,", "1.5,", "0.5,"), "differ at point 1"),
    ],
)
def test_prediction_bins_must_match_data_bins(tmp_path, predictions, message):
    (tmp_path / "data.csv").write_text(BINNED_DATA)
    (tmp_path / "theory.csv").write_text(predictions)
    files = tmp_path / "data.csv", tmp_path / "theory.csv"
    if message:
        with pytest.raises(pr.InputError, match=message):
            pr.read_dataset(*files)
    assert pr.read_dataset(*files, ignore_bins=bool(message)).bins["x_high"].tolist() == [1, 2, 4]

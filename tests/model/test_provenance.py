"""The record of the files that a data set was read from."""

import hashlib

from pdfreweight.model.provenance import describe_file


def test_checksum_is_that_of_the_content_that_was_read_or_absent(tmp_path):
    file = tmp_path / "data.csv"
    file.write_text("1,2")
    input_file = describe_file(file)
    assert input_file.to_record() == {"path": str(file), "sha256": hashlib.sha256(b"1,2").hexdigest()}
    file.write_text("1,2.5")
    assert input_file.to_record()["sha256"] is None


def test_part_of_a_file_records_the_file_and_the_selector(tmp_path):
    (tmp_path / "a#b.zip").write_text("1,2")
    record = describe_file(tmp_path / "a#b.zip#W+/W-").to_record()
    assert record == describe_file(tmp_path / "a#b.zip").to_record() | {"selector": "W+/W-"}

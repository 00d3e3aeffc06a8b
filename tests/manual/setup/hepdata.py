import zipfile

import yaml
from guide_inputs import DIJET_CASE, link_files


def prepare_page():
    link_files({"w_predictions.csv": "examples/quickstart/atlas_w_CT14nlo.csv"})
    paths = sorted(DIJET_CASE.glob("original/*.yaml"))
    tables = [{"name": f"Table {number}", "data_file": path.name} for number, path in enumerate(paths, 1)]
    with zipfile.ZipFile("record.zip", "w") as archive:
        archive.writestr("submission.yaml", yaml.safe_dump_all(tables))
        for path in paths:
            archive.write(path, path.name)

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
from guide_inputs import ATLAS_WZ_CASE, read_case_table

import pdfreweight as pr

EVENT_COUNT = 100


def write_histogram_data(path, edges, histogram):
    """Write data that equal the central prediction of events.lhe.gz, with uncertainties of 5%."""
    values = pr.predict(pr.PDFSet("CT18NNLO"), "events.lhe.gz", histogram=histogram, edges=edges)[0]
    table = {"low": edges[:-1], "high": edges[1:], "value": values, "stat": 0.05 * np.abs(values)}
    pd.DataFrame(table).to_csv(path, index=False)


def prepare_page():
    table = read_case_table(ATLAS_WZ_CASE)
    table[table.pop("boson") == "W+"].to_csv("w.csv", index=False)
    histograms = Path("grids/yoda-v2-wz/wz.yoda").read_text().replace("INVENTED_WZ", "MY_ANALYSIS")
    Path("rivet.yoda.gz").write_bytes(gzip.compress(histograms.encode(), compresslevel=1))

    # No reference file has events for CT18NNLO, so the ids of another set are replaced by CT18NNLO's.
    source = next(Path("grids/lhe-madgraph-dijets").glob("*.lhe.gz"))
    header, *events = re.split(r"(?=<event>)", gzip.decompress(source.read_bytes()).decode())
    header = re.sub(r"\b247(\d{3})\b", r"14\1", header)
    text = header + "".join(events[:EVENT_COUNT]) + "</LesHouchesEvents>\n"
    Path("events.lhe.gz").write_bytes(gzip.compress(text.encode(), compresslevel=1))
    write_histogram_data("dijets.csv", [0, 1, 2.5], "abs(y(j1 + j2))")
    write_histogram_data("ht.csv", [40, 60, 120], "pt(j1) + pt(j2)")

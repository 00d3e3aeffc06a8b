"""Small LHE and YODA files for a set of five members with the LHAPDF ids 1000 to 1004."""

import numpy as np

MEMBER_FACTORS = np.array([1.0, 1.1, 0.9, 1.02, 0.97])
SCALE_FACTORS = {(1, 2): 1.04, (1, 0.5): 0.95, (2, 1): 0.9, (0.5, 1): 1.12, (2, 2): 0.93, (0.5, 0.5): 1.06}
WEIGHTS = {f"MUR1_MUF1_PDF{1000 + member}": factor for member, factor in enumerate(MEMBER_FACTORS)} | {
    f"MUR{xi_r}_MUF{xi_f}_PDF1000": factor for (xi_r, xi_f), factor in SCALE_FACTORS.items()
}

# The nominal weight and the final state: (PDG id, px, py, pz) of massless particles.
EVENTS = [
    (2.0, [(11, 30, 0, 40), (-11, -20, 0, 0), (21, -10, 0, 5)]),
    (4.0, [(-13, 0, 35, 0), (14, 0, -35, 10)]),
    (-1.0, [(13, 15, 0, 0), (-13, 0, 32, 0), (1, -15, 0, 1), (21, 0, -32, 7)]),
    (6.0, [(11, 60, 0, 0), (-11, -60, 0, 0)]),
]
HEIGHTS, ERRORS = np.array([8.0, 3.0]), np.array([0.4, 0.25])  # of the YODA bins 0 to 1 and 1 to 3


def format_lhe(weights=WEIGHTS, *, style="madgraph", strategy=-4, header="", pdf_id=-1, events=EVENTS):
    lines = ['<LesHouchesEvents version="3.0">', f"<header>\n{header}\n<initrwgt>"]
    lines += [f"<weight id='{number}'> {name} </weight>" for number, name in enumerate(weights, 1)]
    lines += ["</initrwgt>\n</header>\n<init>", f"2212 2212 6500 6500 0 0 {pdf_id} {pdf_id} {strategy} 1"]
    lines += ["2.75 0.1 1.0 1\n</init>"]
    for weight, particles in events:
        lines += ["<event>", f"{len(particles) + 1} 1 {weight} 91.2 0.0078 0.118"]
        lines += ["21 -1 0 0 501 502 0 0 900 900 0 0 9"]
        lines += [
            f"{pdg_id} 1 1 1 0 0 {px} {py} {pz} {np.linalg.norm([px, py, pz])} 0 0 9"
            for pdg_id, px, py, pz in particles
        ]
        cells = [f"{weight * factor:.12e}" for factor in weights.values()]
        if style == "madgraph":
            tags = [f"<wgt id='{number}'> {cell} </wgt>" for number, cell in enumerate(cells, 1)]
            lines += ["<rwgt>", *tags, "</rwgt>"]
        else:
            lines += ["#rwgt 1 2 3.0", "<weights>", *cells, "</weights>"]
        lines.append("</event>")
    return "\n".join([*lines, "</LesHouchesEvents>\n# trailing text\n"])


def format_yoda(weights=WEIGHTS, *, block_type="HISTO1D_V2", path="/TOY/h", heights=HEIGHTS):
    blocks = []
    for name, factor in weights.items():
        bins = list(zip((0, 1), (1, 3), factor * heights, factor * ERRORS, strict=True))
        moments = [f"{y * (b - a)} {(dy * (b - a)) ** 2} 0 0 9" for a, b, y, dy in bins]
        rows = {
            "HISTO1D_V2": ["Total Total 1 1 1 1 1", f"0 1 {moments[0]}", f"1 3 {moments[1]}"],
            "HISTO1D_V3": ["Edges(A1): [0, 1, 3]", "7 7 0 0 1", *moments, "7 7 0 0 1"],
            "ESTIMATE1D_V3": [
                'Edges(A1): [0, 1, 3]\nErrorLabels: ["model", "stats"]\nnan --- --- --- ---',
                *(f"{y} -5 5 {-dy} {dy}" for _, _, y, dy in bins),
                "nan --- --- --- ---",
            ],
            "SCATTER2D_V2": [f"{a + 0.25} 0.25 {b - a - 0.25} {y} {dy} {dy}" for a, b, y, dy in bins],
        }.get(block_type, ["1 2 3"])
        full_path = f"{path}[{name}]" if name else path
        blocks += [f"BEGIN YODA_{block_type} {full_path}", f"Path: {full_path}\n---\n# columns", *rows]
        blocks.append(f"END YODA_{block_type}\n")
    return "\n".join(blocks)

"""The sizes of a figure in a two-column journal."""

SINGLE_COLUMN_WIDTH, DOUBLE_COLUMN_WIDTH = 3.4, 7.0  # in inches
FONT_SIZE, LABEL_FONT_SIZE = 8, 9  # in points; the larger one is for axis labels

"""Toy xFitter files that the tests of the readers and of the command share."""

DATA = """* a comment
&Data
 Name = 'A' ! isn't / the end
 Reaction = 'NC', IndexDataset = -7
 NData = 3, NColumn = 5
 ColumnType = 'Bin', 'Sigma', 3*'Error'
 ColumnName = 'x', 'Sigma', 'stat const', 'uncor const', 'lumi'
 Percent = 2*F, T
&End
1 10.5 0.3 0.4 2
2 20.5 0.6 0.8 2
3 30.5 0.9 1.2 2
"""
THEORY = """&Data
 NData = 2, NColumn = 4, ColumnType = 'Bin', 'Theory', 2*'Error', Percent = 2*T
 ColumnName = 'x', 'theory', 'scale', 'PDF_nuisance_param_1'
/
1 11 1 5
2 19 3 -4
"""

# Prepares a header for Doxygen.

# The comment before the first directive describes the file.
1i /// @file
1,/^#/ s|^///*|///|

# Breathe would declare the namespace again for each header.
/^namespace pdfreweight {$/d
/^}  \/\/ namespace pdfreweight$/d

# A reader of the reference sees one comment at a time, so the papers get their names.
s/[Pp]aper 1/Paukkunen and Zurita (2014)/g
s/[Pp]aper 2/Eskola et al. (2019)/g

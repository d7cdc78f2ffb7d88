"""The values of `lw_flag` that options turn into."""

PATH_VENDOR = 1 << 0
PATH_KERNEL = 1 << 1
NO_COPY = 1 << 2
UPPER = 1 << 4
TRANS = 1 << 5
CONJ_TRANS = 1 << 6
TRANS_B = 1 << 7
CONJ_TRANS_B = 1 << 8
RIGHT = 1 << 9
UNIT_DIAGONAL = 1 << 10
NO_PIVOT = 1 << 11
PIVOTS_FROM_ZERO = 1 << 12
CONJ = 1 << 13
REDUCED = 1 << 14
SORT_LHP = 1 << 15
SORT_RHP = 1 << 16
SORT_IUC = 1 << 17
SORT_OUC = 1 << 18
REORDER_RCM = 1 << 19
REORDER_AMD = 1 << 20
REORDER_METIS = 1 << 21

# Not public: see problem.h.
IN_DOUBLE = 1 << 29

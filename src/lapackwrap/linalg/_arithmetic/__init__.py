"""The functions that are array arithmetic, alone or around our routines.

They write nothing in place and read no value but NumPy's, so that a library can differentiate or
trace them.
"""

"""Sphinx's settings."""

import lapackwrap

project = "lapackwrap"
release = lapackwrap.__version__

extensions = ["myst_parser"]
myst_enable_extensions = ["deflist"]
myst_heading_anchors = 4
smartquotes = False
add_module_names = False
maximum_signature_line_length = 160

html_theme = "furo"
html_copy_source = html_show_copyright = False

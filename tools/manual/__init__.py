"""The manual as a site, for tools/docs."""

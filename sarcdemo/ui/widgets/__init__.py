"""Parts of the page that several tabs use, each beside its templates, styles and scripts."""

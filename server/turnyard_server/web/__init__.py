"""The site, its JSON API and the viewer's data, for `serve`, `view` and exported pages."""

"""MkDocs takes its hooks from a file. These are the package's."""

from mlharbour.site.hooks import *  # noqa: F403

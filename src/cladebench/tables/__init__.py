"""Each table of a study, with its columns declared once for its writer, reader and page."""

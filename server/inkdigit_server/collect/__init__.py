"""`inkdigit collect`: a capture page that fills a dataset folder. Light to import."""

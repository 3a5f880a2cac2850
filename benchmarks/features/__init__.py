"""Every feature through every interface, on a small job and on one ten times as large."""

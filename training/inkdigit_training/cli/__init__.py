"""The commands that training adds to `inkdigit`. Each imports torch only when it runs."""

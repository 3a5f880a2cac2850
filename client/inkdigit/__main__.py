"""`python -m inkdigit`, for when the `inkdigit` script is not on the PATH."""

from inkdigit.cli import main

if __name__ == "__main__":
    main(prog_name="inkdigit")

"""`python -m pathstack`."""

from pathstack.cli.main import main

if __name__ == "__main__":
    main()

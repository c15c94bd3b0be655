"""``python -m monots`` runs the command line."""

from monots.cli import main

if __name__ == "__main__":
    main()

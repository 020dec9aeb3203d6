"""What each rule does. A stage loads its inputs, calls the package, and fills one folder."""

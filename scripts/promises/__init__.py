"""What a release promises, in a form that the tests of later ones can check."""

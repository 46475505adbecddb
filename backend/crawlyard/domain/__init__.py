"""Models, rules and stores, one package for each subject. They do not import each other."""

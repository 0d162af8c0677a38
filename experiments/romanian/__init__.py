"""Tables 2 to 4 of Călăcean and Nivre (2009), for any treebank."""

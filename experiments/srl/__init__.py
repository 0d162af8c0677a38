"""The tables and the plot of Fernández-González (2023), for any CoNLL-2009 corpus."""

"""Motherlode finds the itemsets that make the money."""

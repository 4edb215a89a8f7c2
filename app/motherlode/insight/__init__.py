"""What mined itemsets mean: their names, explanations, filters, short list and advice.

Nothing here loads numba, since the API process uses it. Only `advice` may start a miner.
"""

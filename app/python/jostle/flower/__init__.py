"""Federation across real machines, on Flower.

`jostle.flower.server:app` is the ServerApp, and `jostle.flower.site:app` the ClientApp. The program
jostle-flower starts either with all that it needs.
"""

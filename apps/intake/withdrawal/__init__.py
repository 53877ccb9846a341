"""Withdrawing an import leaves what would be there had it never been loaded.

It is worked out by replaying: for each taxpayer that the import changed, the other imports'
journals, the filings and the typed outcomes are taken again in their order, by the same rules.
"""

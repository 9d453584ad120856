"""What the Learn tab teaches with, apart from its page (tabs/learn). Nothing here imports Dash.

links.py and glossary.py are for other tabs, and import nothing of the optimizer.
"""

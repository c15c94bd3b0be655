"""Is the latest value unusual, and is the series rising?"""

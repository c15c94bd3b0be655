"""Compiled loops on plain arrays. A kernel shares a file with its callees, or its cache goes stale."""

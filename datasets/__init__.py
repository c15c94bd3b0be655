"""The bundled data files; installed as ``monots._data``."""

"""Prints one task of the environment at a URL."""

import sys

from outply.client import Client

print(Client(sys.argv[1]).post("tasks", count=1))

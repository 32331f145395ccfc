"""Stands between a runtime and the user's code. It needs Python 3.9 or later, Flask and gevent.

Importing it loads the code. It never fails itself: if the code does not load, it keeps the reason for the probe.
The local server and the base image then call `handler.serve`. Fission's server does not, and is replaced.
"""

from . import stock_server
from .function import Function

handler = stock_server.take_over() if stock_server.is_running() else Function()

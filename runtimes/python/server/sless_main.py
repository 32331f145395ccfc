"""Starts the server. Its libraries stay for good, so the collector would search them for garbage in vain."""

import gc
import os

if __name__ == "__main__":
    gc.disable()
    from sless_preloaded import preload
    from sless_server import ASGI_SERVER_VARIABLE, main

    preload(os.environ.get(ASGI_SERVER_VARIABLE))
    gc.freeze()
    gc.enable()
    main()

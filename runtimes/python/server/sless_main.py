"""Starts the server. Its libraries stay for good, so the collector would search them for garbage in vain."""

import gc

if __name__ == "__main__":
    gc.disable()
    from sless_server import main

    gc.freeze()
    gc.enable()
    main()

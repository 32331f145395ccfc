"""Keeps the unused part of threads' stacks from counting against the memory limit, as it is in a pod.

The local engine limits a process's data segment. Linux counts every thread's whole stack in that, but leaves
out a mapping that is marked as a stack. Without this, 128 MB would hold a dozen threads.
"""

from __future__ import annotations

import ctypes
import mmap
import sys
import threading

# The top of a stack, which is in use by the time that its thread runs Python.
USED_BYTES = 256 * 1024
MAP_FIXED = 0x10
MAP_GROWSDOWN = 0x100
# More than a pthread_attr_t needs on any processor.
ATTRIBUTES_BYTES = 128

# These calls keep the interpreter's lock, so that no other thread starts in the meantime.
libc = ctypes.PyDLL(None)
real_thread_id = threading.get_ident


def exempt_thread_stacks() -> None:
    if sys.platform == "linux":
        # This is the only hook that runs in every new thread, whoever starts it.
        threading.setprofile(mark_own_stack)


def mark_own_stack(*_: object) -> None:
    sys.setprofile(None)
    # Once gevent has patched `threading`, a new "thread" is a greenlet on the stack of another.
    if threading.get_ident is not real_thread_id:
        return
    attributes = ctypes.create_string_buffer(ATTRIBUTES_BYTES)
    bottom, size = ctypes.c_void_p(), ctypes.c_size_t()
    if libc.pthread_getattr_np(ctypes.c_ulong(real_thread_id()), attributes) != 0:
        return
    libc.pthread_attr_getstack(attributes, ctypes.byref(bottom), ctypes.byref(size))
    libc.pthread_attr_destroy(attributes)
    unused = (size.value - USED_BYTES) // mmap.PAGESIZE * mmap.PAGESIZE
    if unused > 0:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_FIXED | MAP_GROWSDOWN
        protection = mmap.PROT_READ | mmap.PROT_WRITE
        libc.mmap(bottom, ctypes.c_size_t(unused), protection, flags, -1, ctypes.c_long(0))

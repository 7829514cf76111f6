"""Recognising the errors of accelerators without importing torch."""

# What torch says on CUDA and MPS, on the CPU under Unix and Windows, and of one large MPS buffer.
_SIGNS = ("out of memory", "can't allocate memory", "not enough memory", "Invalid buffer size")


def is_out_of_memory(error: BaseException) -> bool:
    """Whether a device ran out of memory. Only some have torch's class for it."""
    return isinstance(error, RuntimeError) and (
        type(error).__name__ == "OutOfMemoryError" or any(sign in str(error) for sign in _SIGNS)
    )

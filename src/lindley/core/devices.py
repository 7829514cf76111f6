"""Recognising the errors of accelerators without importing torch."""


def is_out_of_memory(error: BaseException) -> bool:
    """Whether a device ran out of memory. Only some have torch's class for it; MPS has none."""
    return isinstance(error, RuntimeError) and (
        type(error).__name__ == "OutOfMemoryError" or "out of memory" in str(error)
    )

"""Text that is nearly valid, which gets further into a reader than arbitrary text does."""

from hypothesis import strategies as st


@st.composite
def mutations(draw, text, pieces):
    """`text`, with up to three short stretches replaced by `pieces`."""
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(pieces) + text[start + draw(st.integers(0, 3)) :]
    return text

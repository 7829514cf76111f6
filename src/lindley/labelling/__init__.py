"""The labelling loop: files of picks and labels, and the session between them."""

from lindley.labelling._estimate import Standing, standing
from lindley.labelling._label_files import Labelling, gather_labels, source_name
from lindley.labelling._picker import Picker
from lindley.labelling._picks_file import claim_picks, picks_table
from lindley.labelling._selection import Selection, class_counts, first_picks

__all__ = [
    "Labelling",
    "Picker",
    "Selection",
    "Standing",
    "claim_picks",
    "class_counts",
    "first_picks",
    "gather_labels",
    "picks_table",
    "source_name",
    "standing",
]

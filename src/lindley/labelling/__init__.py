"""The labelling loop: files of picks and labels, and the session between them."""

from lindley.labelling._digests import row_digests
from lindley.labelling._label_files import gather_labels, relabelled
from lindley.labelling._picker import Picker, without_blank_texts
from lindley.labelling._picks_file import PicksFile, picks_table
from lindley.labelling._progress import partly_labelled, undiscovered
from lindley.labelling._review import Review, with_votes_combined
from lindley.labelling._selection import Selection, class_counts, first_picks
from lindley.labelling._session import Session, label_sources
from lindley.labelling._tasks import claim_tasks, interface_file, write_tasks

__all__ = [
    "Picker",
    "PicksFile",
    "Review",
    "Selection",
    "Session",
    "claim_tasks",
    "class_counts",
    "first_picks",
    "gather_labels",
    "interface_file",
    "label_sources",
    "partly_labelled",
    "picks_table",
    "relabelled",
    "row_digests",
    "undiscovered",
    "with_votes_combined",
    "without_blank_texts",
    "write_tasks",
]

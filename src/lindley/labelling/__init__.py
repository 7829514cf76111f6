"""The labelling loop: files of picks and labels, and the workspace and session between them."""

from lindley.labelling._classes import ClassNames
from lindley.labelling._digests import row_digests
from lindley.labelling._gathering import gather_labels, label_sources
from lindley.labelling._labels import Labels, origin_column
from lindley.labelling._learner import Learner
from lindley.labelling._modelling import model_of, novelty_of, provenance_of
from lindley.labelling._picking import kept_picks, origin_of, rows_to_drop
from lindley.labelling._picks_file import PicksFile, picks_table
from lindley.labelling._priors import PriorSpecs, priors_to_study, read_guesses, setting_aside
from lindley.labelling._progress import undiscovered
from lindley.labelling._selection import Selection, first_picks
from lindley.labelling._session import Session, no_picks, workspace_of
from lindley.labelling._tasks import claim_tasks, interface_file, write_tasks
from lindley.labelling._workspace import Workspace, without_blank_texts

__all__ = [
    "ClassNames",
    "Labels",
    "Learner",
    "PicksFile",
    "PriorSpecs",
    "Selection",
    "Session",
    "Workspace",
    "claim_tasks",
    "first_picks",
    "gather_labels",
    "interface_file",
    "kept_picks",
    "label_sources",
    "model_of",
    "no_picks",
    "novelty_of",
    "origin_column",
    "origin_of",
    "picks_table",
    "priors_to_study",
    "provenance_of",
    "read_guesses",
    "row_digests",
    "rows_to_drop",
    "setting_aside",
    "undiscovered",
    "without_blank_texts",
    "workspace_of",
    "write_tasks",
]

import errno
import json
import os
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from lindley import Examples, InputError, LindleyError, LindleyWarning
from lindley.core.arrays import first_non_finite_row, row_chunks
from lindley.core.digests import digest
from lindley.core.errors import collect_notices, muted_notices, notify, require_extra
from lindley.core.files import UnwritableError, atomic, claim_file
from lindley.core.marginal import log_marginal
from lindley.core.seeds import stream
from lindley.core.threads import one_thread


def test_the_marginal_adds_one_to_every_class():
    np.testing.assert_allclose(
        np.exp(log_marginal(np.array([0, 0, 2]), 4)), np.array([3, 1, 2, 1]) / 7
    )


def test_examples_keep_their_classes_and_groups_when_indexed():
    examples = Examples.of([[1], [2], [3]], ["b", "a", "b"], groups=["x", "y", "y"])[1:]
    assert (examples.classes, examples.labels.tolist()) == (("a", "b"), [0, 1])
    assert examples.groups.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("labels", "message"), [([0], "one for each"), ([0, 2], "2 classes"), ([0.0, 1.0], "integers")]
)
def test_labels_that_do_not_fit_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        Examples(np.zeros((2, 1)), np.array(labels), ("a", "b"))


def test_a_stream_depends_on_its_seed_and_purpose_alone():
    keys = [(0, "fit", 1, 23), (0, "fit", 12, 3), (1, "fit", 1, 23), (0, "fit", np.int64(1), 23)]
    draws = [stream(*key).random() for key in keys]
    assert draws[0] == draws[3]
    assert len(set(draws)) == 3


def test_a_digest_follows_content_type_and_shape_but_not_layout():
    array = np.arange(6.0).reshape(2, 3)
    assert digest(array) == digest(np.asfortranarray(array))
    others = [array, array + 1, array.reshape(3, 2), array.view(np.int64), array.tolist()]
    assert len({digest(each) for each in others}) == len(others)


def test_a_bad_row_is_found_beyond_the_first_chunk():
    values = np.zeros((5, 2_000_000), dtype=np.float16)
    values[3, 7] = np.inf
    assert len(list(row_chunks(*values.shape))) > 1
    assert (first_non_finite_row(values), first_non_finite_row(values[:3])) == (3, None)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "results.json"
    path.write_text("old")
    with pytest.raises(TypeError), atomic(path) as scratch, scratch.open("w") as file:
        json.dump(["half", object()], file)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_notice_is_shown_once_and_kept_by_every_collector():
    with warnings.catch_warnings(record=True, action="always") as shown, collect_notices() as outer:
        notify("first")
        with collect_notices() as inner:
            notify("first")
            notify("second")
            with muted_notices():
                notify("never")
    assert outer == inner == [str(each.message) for each in shown] == ["first", "second"]
    assert {each.category for each in shown} == {LindleyWarning}


def test_a_missing_extra_gives_the_command_that_installs_it():
    with pytest.raises(LindleyError, match=r'pip install "\.\[vectors\]"'):
        require_extra("vectors", "Reading this", "no_such_module")


def test_the_thread_limit_is_lifted_afterwards():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    before = threads()
    with one_thread():
        assert 1 in threads()
    assert threads() == before


def test_a_folder_that_denies_new_files_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def denied(path, *_, **__):
        tries.append(path)
        assert len(tries) == 1
        raise PermissionError(errno.EACCES, "Access is denied")

    # `tempfile` asks for the system's name, and on Windows tries again.
    monkeypatch.setattr(
        "tempfile._os", SimpleNamespace(**vars(os) | {"name": "nt", "open": denied})
    )
    monkeypatch.setattr(os, "open", denied)
    with pytest.raises(UnwritableError, match="denied"):
        claim_file(tmp_path / "picks.csv")

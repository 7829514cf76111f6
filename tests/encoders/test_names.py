import numpy as np
import pytest

import lindley
from lindley.execution import Runtime
from lindley.representations import encode_names, represent_one

TEXTS = ["owls hunt mice", "mice eat corn", "owls sleep by day", "corn grows in rows"]


def names_and_inputs(data, spec, names, **options):
    dataset, runtime = lindley.load(data, **options), Runtime(progress=False)
    found = represent_one(dataset, spec, fit_on=dataset.train, seed=0, runtime=runtime)
    return encode_names(found, dataset, names, runtime), found.inputs(dataset.train)


@pytest.mark.parametrize("spec", ["tfidf", "random:8"])
def test_a_name_gets_the_vector_of_an_equal_text(spec):
    names, inputs = names_and_inputs(TEXTS, spec, [TEXTS[2], TEXTS[0]])
    np.testing.assert_allclose(names, inputs[[2, 0]], atol=1e-6)


@pytest.mark.parametrize(("data", "spec"), [(np.eye(4), "raw"), (TEXTS, np.eye(4))])
def test_what_reads_no_text_gives_no_vectors(data, spec):
    assert names_and_inputs(data, spec, ["owls"])[0] is None

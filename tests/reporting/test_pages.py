import base64
import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from PIL import Image

from lindley.reporting import draw_figure, findings, notebook_html, render_latex, render_page


@pytest.fixture(scope="module")
def probe_page(probe_run, read_html):
    return read_html(render_page([probe_run]))


@pytest.fixture(scope="module")
def simulate_page(simulate_run, read_html):
    return read_html(render_page([simulate_run]))


def test_the_finding_comes_first_and_sections_only_where_they_apply(probe_run, probe_page):
    title, finding = findings([probe_run])[0]
    assert f"Probing report {title} {finding}" in probe_page.text
    for absent in ("Control task", "Seen and unseen", "Beyond", "Layers", "Warning"):
        assert absent not in probe_page.text


def test_the_page_needs_nothing_else(probe_page):
    links = [each[key] for _, each in probe_page.tags for key in ("src", "href") if key in each]
    assert links
    assert all(link.startswith("data:image/") for link in links)
    assert not {"script", "link", "iframe"} & {tag for tag, _ in probe_page.tags}


def test_differences_have_the_sign_of_their_row(probe_run, probe_page):
    """The run saves noise minus signal, and the page shows the better one first."""
    saved = probe_run.tables["differences"].filter(
        representation="noise", other_representation="signal", n=120
    )
    (row,) = (row for row in probe_page.rows if row[:2] == ["signal", "noise"])
    assert row[2] == "(0.00)"
    assert row[-1] == f"{-saved['value'].item():+.2f}"


def test_a_tie_and_many_curves_get_a_table_against_the_best(sweep_run, read_html):
    page = read_html(render_page([sweep_run]))
    assert ["No clear difference at the top", "0 to 120"] in page.rows
    assert ["layer 3", *["(0.00)"] * 4] in page.rows
    assert "Layers of model" in page.text


def test_crossings_name_the_new_leader_first(probe_run, read_html):
    row = ("signal", "linear", "half", "linear", 4, 30)
    crossings = pl.DataFrame([row], probe_run.tables["crossings"].schema, orient="row")
    run = replace(probe_run, tables={**probe_run.tables, "crossings": crossings})
    assert ["4 to 30 labels", "signal", "half"] in read_html(render_page([run])).rows


def test_bounds_are_marked(probe_page):
    noise, signal, _ = (row for row in probe_page.rows if {"≤", "≥"} & set("".join(row)))
    assert noise[3].startswith("≥ ")
    assert noise[4] == "≥ 120"
    assert signal[4].startswith("≤ ")
    assert signal[3][0].isdigit()


def test_results_by_label_are_those_at_the_largest_size(probe_run, probe_page):
    saved = probe_run.tables["by_label"].filter(n=120, label="1", representation="signal")
    count, value, accuracy = saved.select("count", "bayesian_mi", "accuracy").row(0)
    row, of_recall = (row for row in probe_page.rows if row[:2] == ["1", str(count)])
    assert of_recall[3].startswith(f"{accuracy:.0%}")
    assert row[3] == f"{value:.2f} {accuracy:.0%}"


def test_words_get_control_given_and_unseen_sections(words_run, read_html):
    text = read_html(render_page([words_run])).text
    for part in ("Selectivity in accuracy", "Beyond random:4", "Information on unseen words"):
        assert part in text
    assert "50 test examples in 10 sentences" in text


def test_infinite_information_is_reported_and_not_drawn(probe_run, read_html):
    def ruled_out(*columns):
        where = (pl.col("representation") == "half") & (pl.col("n") == 120)
        return pl.when(where).then(-np.inf).otherwise(pl.col(columns)).name.keep()

    tables = {
        **probe_run.tables,
        "curves": probe_run.tables["curves"].with_columns(ruled_out("bayesian_mi")),
        "bands": probe_run.tables["bands"].with_columns(ruled_out("value", "low", "high")),
        "by_label": probe_run.tables["by_label"].with_columns(ruled_out("bayesian_mi")),
    }
    text = read_html(render_page([replace(probe_run, tables=tables)])).text
    assert "infinite or undefined in 3 of the rows" in text
    assert "−∞" in text


@pytest.mark.parametrize("render", [lambda run: render_page([run]), notebook_html])
def test_users_text_stays_text(render, awkward_run, read_html):
    page = read_html(render(awkward_run))
    assert "script" not in {tag for tag, _ in page.tags}
    first_cells = {row[0] for row in page.rows}
    assert set(awkward_run.settings["representations"]) <= first_cells


def test_a_notebook_gets_a_fragment_whose_style_stays_inside_it(probe_run, read_html):
    html = notebook_html(probe_run)
    assert findings([probe_run])[0][1] in read_html(html).text
    assert "<html" not in html
    assert "body {" not in html


def test_a_simulation_says_who_reads_the_labels(simulate_page):
    assert "Label-aware methods read every label in the pool (here: lift)" in simulate_page.text


def test_labels_needed_show_targets_that_were_not_reached(simulate_run, simulate_page):
    saved = simulate_run.tables["targets"].filter(method="lift", target=0.3, rule="first")
    median, q1, q3 = saved.select("median", "q1", "q3").row(0)
    (row,) = (row for row in simulate_page.rows if row[0] == "lift†" and ">" in row[-1])
    assert row[1] == f"{median:g} {q1:g} to {q3:g}"
    assert row[3:] == ["> 24 0 of 2 trials"] * 2


def test_wrong_labels_are_counted(simulate_run, simulate_page):
    wrong = simulate_run.tables["picks"].filter(method="uniform")["wrong"].sum()
    assert ["uniform", f"{wrong / 48:.1%}", f"{wrong} of 48"] in simulate_page.rows


def test_pictures_are_each_methods_picks_with_wrong_ones_marked(simulate_run, simulate_page):
    sources = [each["src"] for tag, each in simulate_page.tags if tag == "img"]
    encoded = [each.split(",")[1] for each in sources if each.startswith("data:image/png")]
    pictures = [np.array(Image.open(io.BytesIO(base64.b64decode(each)))) for each in encoded]
    np.testing.assert_array_equal(pictures, np.concatenate(simulate_run.arrays["thumbnails"]))
    figures = [each for tag, each in simulate_page.tags if tag == "figure" and "title" in each]
    picks = simulate_run.tables["picks"].filter(trial=0)
    assert ["class" in each for each in figures] == picks["wrong"].to_list()


def test_a_merged_page_has_every_finding_and_says_when_it_converts(
    probe_blobs, awkward_run, simulate_run, read_html
):
    runs = [probe_blobs({"signal": [0]}, unit="nats"), awkward_run, simulate_run]
    text = read_html(render_page(runs)).text
    assert all(finding in text for _, finding in findings(runs))
    assert "saved in different units" in text
    assert " nats (" not in text


def test_control_characters_are_spelt_out_everywhere(run_command, blobs):
    name, shown = "a\x1b[2J\x00\x9b\u202e", r"a\x1b[2J\x00\x9b\u202e"
    data = blobs[0], np.array([name, "b", "c"])[blobs[1]]
    run = run_command("probe", data, rep={name: "raw"}, sizes=[40], repeats=1, agent="linear")
    page, legend = render_page([run]), draw_figure([run]).subfigs[0].legends[0]
    assert f"<span>{shown}</span>" in page
    assert legend.get_texts()[0].get_text() == shown
    assert shown in findings([run])[0][1]
    assert (page + notebook_html(run) + render_latex([run])).replace("\n", "").isprintable()

import subprocess
import sys
import warnings
from dataclasses import replace

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from lindley import InputError, LindleyWarning, Result
from lindley.reporting import draw_figure, write_report
from lindley.reporting._layers import draw_heat_maps, sweeps_in
from lindley.reporting._overview import Overview
from lindley.store import write_run


def curves(axes):
    return [line for line in axes.lines if line.get_marker() != "None"]


def legend(figure):
    return [text.get_text() for text in figure.subfigs[0].legends[0].get_texts()]


def information(run, representation):
    return run.tables["bands"].filter(representation=representation, measure="bayesian_mi")


def renamed(run, **data):
    return replace(run, data={**run.data, **data})


def test_curves_bands_and_ceiling_are_the_saved_ones(probe_run):
    (axes,) = draw_figure([probe_run]).axes
    names = probe_run.settings["representations"]
    for name, line, band in zip(names, curves(axes), axes.collections, strict=True):
        saved = information(probe_run, name)
        np.testing.assert_allclose(line.get_xydata(), saved.select("n", "value"))
        assert set(band.get_paths()[0].vertices[:, 1]) == {*saved["low"], *saved["high"]}
    assert probe_run.data["label_entropy"] in [line.get_ydata()[0] for line in axes.lines]


def test_the_axis_is_logarithmic_and_holds_zero_labels(probe_run):
    (axes,) = draw_figure([probe_run]).axes
    zero, five, twenty, eighty = axes.transData.transform([(n, 0) for n in (0, 5, 20, 80)])[:, 0]
    assert axes.bbox.x0 < zero < five
    assert twenty - five == pytest.approx(eighty - twenty)


def test_negative_information_is_not_clipped(probe_run):
    fallen = pl.col("value", "low", "high") - 13 * (pl.col("n") == 4)
    bands = probe_run.tables["bands"].with_columns(fallen)
    (axes,) = draw_figure([replace(probe_run, tables={**probe_run.tables, "bands": bands})]).axes
    assert axes.get_ylim()[0] < bands.filter(measure="bayesian_mi")["value"].min() < -12


def test_a_single_size_gets_separate_points_with_intervals(awkward_run):
    (axes,) = draw_figure([awkward_run]).axes
    assert len({line.get_xdata()[0] for line in curves(axes)}) == len(axes.collections) == 4
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["40"]


def test_curves_differ_by_more_than_colour(sweep_run, simulate_run):
    for run, count in ((sweep_run, 6), (simulate_run, 3)):
        lines = curves(draw_figure([run]).axes[0])
        assert len({line.get_marker() for line in lines}) == count
        assert len({line.get_color() for line in lines}) == count


def test_simulated_curves_are_means_and_label_aware_methods_are_marked(simulate_run):
    figure = draw_figure([simulate_run])
    assert legend(figure) == ["variance", "lift†", "uniform"]
    assert "every label" in figure.subfigs[0].legends[0].get_title().get_text()
    lift = simulate_run.tables["curves"].filter(method="lift").sort("trial", "n")
    for axes, measure in zip(figure.axes, ("accuracy", "bayesian_mi"), strict=True):
        means = lift[measure].to_numpy().reshape(2, -1).mean(axis=0)
        np.testing.assert_allclose(curves(axes)[1].get_ydata(), means)


def test_the_heat_map_has_a_row_for_each_layer_and_frames_the_best(sweep_run):
    axes = draw_heat_maps(sweeps_in(Overview([sweep_run]).probes[0])).axes[0]
    saved = [information(sweep_run, f"hf:owner/model@{layer}")["value"] for layer in range(6)]
    np.testing.assert_allclose(axes.collections[0].get_array(), saved)
    frames = dict(frame.get_xy() for frame in axes.patches)
    assert frames[3] == 2
    assert axes.collections[0].get_clim() == pytest.approx((np.min(saved), np.max(saved)))
    assert 0 not in frames, "all layers are level without labels"


@pytest.mark.parametrize("measure", [None, "accuracy"])
def test_the_profile_is_the_largest_size_by_layer_with_its_band(measure, sweep_run):
    (axes,) = Result(sweep_run).figure(measure, "profile").axes
    saved = sweep_run.tables["bands"].filter(measure=measure or "bayesian_mi", n=120)
    np.testing.assert_allclose(curves(axes)[0].get_xydata(), list(enumerate(saved["value"])))
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {*saved["low"], *saved["high"]}


def test_a_figure_takes_any_measure_that_the_run_has(probe_run, simulate_run):
    (axes,) = Result(probe_run).figure("auroc").axes
    saved = probe_run.tables["bands"].filter(measure="auroc", representation="signal")
    np.testing.assert_allclose(curves(axes)[1].get_ydata(), saved["value"])
    (axes,) = Result(simulate_run).figure("accuracy").axes
    assert axes.get_ylabel() == "Accuracy"
    with pytest.raises(InputError, match="selectivity"):
        Result(probe_run).figure("selectivity")
    with pytest.raises(InputError, match="Choose from: curves"):
        Result(probe_run).figure(kind="ablation")


def test_a_distant_ceiling_does_not_flatten_the_curves(probe_run):
    (axes,) = draw_figure([renamed(probe_run, label_entropy=20.0)]).axes
    assert axes.get_ylim()[1] < 2 * information(probe_run, "signal")["value"].max()


def test_a_profile_shows_even_its_widest_band_whole(sweep_run):
    lowered = pl.col("low") - 9 * pl.col("representation").str.ends_with("@5")
    bands = sweep_run.tables["bands"].with_columns(lowered)
    run = replace(sweep_run, tables={**sweep_run.tables, "bands": bands})
    assert draw_figure([run], kind="profile").axes[0].get_ylim()[0] < -9


def test_names_stay_text_and_inside_the_figure(awkward_run):
    figure = draw_figure([awkward_run])
    with warnings.catch_warnings(action="error"):
        FigureCanvasAgg(figure).draw()
    shown = [entry.replace("\n", "") for entry in legend(figure)]
    assert shown == awkward_run.settings["representations"]
    box, (axes,) = figure.subfigs[0].legends[0].get_window_extent(), figure.axes
    assert all(figure.bbox.contains(*corner) for corner in box.corners())
    assert not box.overlaps(axes.get_tightbbox())
    assert axes.bbox.height / figure.dpi > 1.5


def test_a_character_comes_from_another_font_or_is_spelt_out(probe_run, tmp_path):
    # The first is not in the usual font, but in another that comes with matplotlib.
    in_stix, in_none = "\N{MATHEMATICAL SCRIPT CAPITAL A}", "\N{TANGUT COMPONENT-001}"
    run = renamed(probe_run, name=in_stix + in_none)
    with pytest.warns(LindleyWarning, match="No TrueType font") as caught:
        write_report([run], tmp_path)
    assert {warning.category for warning in caught} == {LindleyWarning}
    with pytest.warns(LindleyWarning):
        assert draw_figure([run]).axes[0].get_title("left") == in_stix + r"\U00018800"


def test_merged_runs_are_arranged_by_data_and_task(probe_run):
    cells = [("a", "upos"), ("b", "upos"), ("b", "deprel"), ("a", "deprel")]
    figure = draw_figure([renamed(probe_run, name=name, task=task) for name, task in cells])
    places = {axes.get_subplotspec().num1: axes.get_title("left") for axes in figure.axes}
    assert places == {0: "a · upos", 1: "a · deprel", 2: "b · upos", 3: "b · deprel"}


def test_merged_runs_share_looks_axes_and_unit(probe_run, probe_blobs):
    in_nats = probe_blobs({"signal": [0, 1, 2]}, unit="nats")
    figure = draw_figure([in_nats, probe_run])
    first, second = figure.axes
    (converted,), original = curves(first), curves(second)[1]
    assert legend(figure) == ["signal", "noise", "half"]
    assert converted.get_color() == original.get_color()
    assert converted.get_marker() == original.get_marker()
    np.testing.assert_allclose(converted.get_ydata(), original.get_ydata(), atol=1e-6)
    np.testing.assert_allclose(first.lines[-1].get_ydata(), second.lines[-1].get_ydata())
    assert first.get_ylabel() == "Bayesian MI (bits)"
    assert first.get_ylim() == second.get_ylim()


def test_runs_of_the_same_data_and_task_are_told_apart(probe_run):
    run = renamed(probe_run, name="x")
    reseeded = replace(run, settings={**run.settings, "seed": 1})

    def titles(*runs):
        return [axes.get_title("left") for axes in draw_figure(runs).axes]

    assert titles(run, reseeded) == ["x (seed: 0)", "x (seed: 1)"]
    assert titles(run, renamed(run, digest="new")) == ["x (data set 1)", "x (data set 2)"]
    assert titles(run, replace(run)) == ["x (run 1)", "x (run 2)"]


def test_mixed_commands_keep_their_own_panels_and_legends(probe_run, simulate_run):
    probes, simulations = draw_figure([simulate_run, probe_run]).subfigs
    assert (len(probes.axes), len(simulations.axes)) == (1, 2)
    assert len(probes.legends) == len(simulations.legends) == 1


def test_the_users_matplotlib_settings_neither_matter_nor_change(awkward_run, tmp_path):
    plain = write_report([awkward_run], tmp_path / "plain")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "pdf.fonttype": 3}):
        before = dict(matplotlib.rcParams.copy().find_all("^(?!backend)"))
        styled = write_report([awkward_run], tmp_path / "styled")
        assert dict(matplotlib.rcParams.find_all("^(?!backend)")) == before
    assert [file.read_bytes() for file in plain] == [file.read_bytes() for file in styled]
    pdf = (tmp_path / "styled" / "curves.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_drawing_does_not_import_pyplot(probe_run, tmp_path):
    write_run(probe_run, tmp_path)
    code = (
        "import sys, lindley; lindley.report(sys.argv[1], out=sys.argv[1]);"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path], check=False).returncode == 0

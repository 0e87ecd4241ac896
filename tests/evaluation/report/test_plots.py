from xml.etree import ElementTree

from matplotlib.figure import Figure

from sarcdemo.evaluation.report.drawing import INK, line_style
from sarcdemo.evaluation.report.learning import learning_curves
from sarcdemo.evaluation.report.plots import all_plots


def drawn(plots, name):
    figure = Figure()
    next(plot for plot in plots if plot.name == name).draw(figure)
    return figure.axes[0]


def ticks(axes):
    return [label.get_text() for label in axes.get_xticklabels()]


def test_every_kind_of_plot_is_sound_svg_that_follows_the_pages_ink(make_results):
    plots = [plot for plot in all_plots(make_results("_$\\frac{$ <b>\x07真")) if not plot.name.startswith(("2-", "3-"))]
    kinds = [plot.name.removeprefix("1-semeval-") for plot in plots]
    assert kinds == ["radar", "transfer", "leaderboard", "k-shot", "roc", "reliability", "confusion"]
    for plot in plots:
        svg = plot.inline()
        words = "".join(ElementTree.fromstring(svg).itertext())
        assert "_$\\frac{$ <b> 真" in words or plot.name.endswith("k-shot")
        assert "currentColor" in svg and INK not in svg and "#000000" not in svg


def test_curves_run_in_the_order_of_their_setting(make_results):
    plots = all_plots(make_results())
    k_shot = drawn(plots, "1-semeval-k-shot")
    assert ticks(k_shot) == ["0", "2", "8"]
    assert [round(value) for value in k_shot.lines[0].get_ydata()] == [50, 52, 58]
    assert ticks(drawn(plots, "2-ghosh-model.shots")) == ["16", "128", "all"]


def test_the_grid_outlines_only_the_home_dataset(make_results):
    grid = drawn(all_plots(make_results()), "transfer")
    assert ticks(grid) == ["semeval", "ghosh", "mine.csv"]
    assert [round(patch.get_x() + 0.47) for patch in grid.patches if not patch.get_fill()] == [0]


def test_the_radar_has_the_scale_that_its_caption_gives(make_results):
    assert drawn(all_plots(make_results()), "radar").get_ylim() == (0, 100)


def test_lines_differ_by_more_than_colour():
    assert len({(style["marker"], style["linestyle"]) for style in map(line_style, range(24))}) == 24


def test_learning_curves_appear_as_their_points_do():
    history = {"training_loss": [[1, 0.7], [2, 0.5]], "validation": []}
    assert [plot.name for plot in learning_curves(history)] == ["loss"]
    history["validation"] = [{"epoch": n, "step": n, "loss": 0.6, "f1_macro": f1} for n, f1 in ((1, 0.75), (2, 0.5))]
    best = drawn(learning_curves(history), "validation").lines[-1]
    assert best.get_xydata().tolist() == [[1, 75]]

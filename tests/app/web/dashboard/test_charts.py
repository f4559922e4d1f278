import re
import subprocess
import sys
from importlib.resources import files

from hypothesis import given
from hypothesis import strategies as st

from catlab.app.report import plotting
from catlab.app.web.dashboard.charts import MAX_TICKS, Chart
from catlab.app.web.dashboard.layout import percent, probability


def test_live_charts_have_the_colours_of_the_figures():
    css = (files("catlab") / "static/dashboard/charts.css").read_text()
    colours = dict(re.findall(r"--(\w+): (#\w+);", css))
    assert colours
    assert colours == {name: getattr(plotting, name.upper()) for name in colours}


def test_the_live_pages_load_no_heavy_library_into_a_web_worker():
    code = "import sys; from catlab.app.web.dashboard import overview, run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "pandas", "scipy"} & set(loaded)


@given(st.integers(1, 500), st.integers(0, 5000))
def test_any_range_has_a_few_ticks_inside_the_chart(first, span):
    chart = Chart(first, first + span, "Trial", "Share")
    assert 1 <= len(chart.ticks) <= MAX_TICKS
    assert 0 < chart.x(chart.ticks[0]) <= chart.x(chart.ticks[-1]) < chart.width
    assert 0 < chart.y(1) < chart.y(0) < chart.height


def test_a_probability_is_never_rounded_to_certainty():
    shown = [percent(share) for share in (0, 0.004, 0.5, 0.996, 1)]
    assert shown == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [probability(0), probability(1)] == ["<1%", ">99%"]

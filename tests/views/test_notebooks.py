import pytest
from bs4 import BeautifulSoup
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from nko_workbench import UserError
from nko_workbench.agp.accounting import evaluate
from nko_workbench.agp.row import SCALARS
from nko_workbench.transcript import Rows
from nko_workbench.views import charts
from nko_workbench.views.notebook import register


@pytest.fixture(scope="module")
def shown():
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    register()
    yield lambda thing: shell.display_formatter.format(thing)[0]
    InteractiveShell.clear_instance()


def test_a_row_and_a_report_show_themselves(shown, governed):
    row, report = shown(governed), shown(evaluate([governed]))
    written = BeautifulSoup(row["text/html"], "html.parser").select_one(".written")
    assert (written.text, written["dir"]) == (governed.final.written, "rtl")
    assert "The machine heard" in row["text/plain"]
    headings = [cell.text for cell in BeautifulSoup(report["text/html"], "html.parser").select("th")]
    assert {"boundary", "accepted regressions"} <= set(headings)
    assert "Release gate" in report["text/plain"]


def test_many_rows_show_their_first_and_say_so(shown, make_row):
    rows = Rows(make_row(start=at, end=at + 1) for at in range(25))
    page = BeautifulSoup(shown(rows)["text/html"], "html.parser")
    assert len(page.select(".card")) == 20
    assert "The first 20 of 25 rows" in page.text
    assert isinstance(rows[20:], Rows) and rows[20:][0] == rows[20]
    assert "No speech" in shown(Rows())["text/html"]


def test_frames_are_tidy(governed):
    rows = Rows([governed])
    assert rows.to_frame()[["row_id", "latin", "edits"]].values.tolist() == [
        ["simulated", governed.final.latin, 2]
    ]
    assert rows.to_frame("word").latin.tolist() == governed.final.latin.split()
    assert (rows.to_frame("span")[list(SCALARS)].dtypes == "float64").all()
    assert rows.to_frame("correction")["evidence.sound"][0] == governed.corrections[0].evidence["sound"]
    assert list(Rows().to_frame().columns) == list(rows.to_frame().columns)
    assert "confidence" in Rows().to_frame("word")


def test_charts_hold_the_rows_numbers(governed, tmp_path):
    def values(chart):
        spec = chart.to_dict()
        return spec["data"].get("values") or spec["datasets"][spec["data"]["name"]]

    mistakes = {(each["said"], each["heard"]) for each in values(charts.confusions([governed]))}
    assert mistakes == {("space", "nothing"), ("u ߎ", "o ߏ")}
    assert sum(each["words"] for each in values(charts.states([governed]))) == len(governed.spans)
    assert [each["novelty"] for each in values(charts.scalars(governed))] == [
        span.novelty for span in governed.spans
    ]
    doubted = [each["probability"] for each in values(charts.posteriors(governed)) if each["symbol"] == "o ߏ"]
    assert doubted == [pytest.approx(0.6, abs=0.02)]
    (tmp_path / "history.csv").write_text("epoch,loss,cer\n1,2.0,0.5\n")
    assert values(charts.training_curves(tmp_path)) == [{"epoch": 1, "loss": 2.0, "cer": 0.5}]


def test_a_chart_is_drawn_with_no_script_from_outside(shown, governed):
    bundle = shown(charts.scalars(governed))
    assert "transition pressure" in bundle["image/svg+xml"]
    assert "text/html" not in bundle


def test_a_chart_names_what_it_lacks(make_row):
    with pytest.raises(UserError, match="references"):
        charts.confusions([make_row()])
    with pytest.raises(UserError, match="no posteriors"):
        charts.posteriors(make_row())

"""Only the owner can name a file of code or of predictions. test_sharing.py shows that the other forms are closed."""

import json

from tests.ui.test_sharing import call

SCRIPT = """
open(__file__ + ".ran", "w").close()
judge = lambda texts: [0.687512] * len(texts)
"""


def test_no_route_lets_a_visitor_name_a_file(start_app, home, tmp_path):
    (tmp_path / "mine.py").write_text(SCRIPT)
    (tmp_path / "mine.csv").write_text("text,prediction\nso fun,0.812534\n")
    ran = tmp_path / "mine.py.ran"
    app = start_app()

    def replies(http, name):
        yield http.post("v1/predict", json={"posts": ["so fun"], "detector": name}).text
        yield json.dumps(call(http, "predict", "so fun", [name]))
        for chosen in ({"detectors": [name]}, {"detectors": [], "other": name}):
            yield json.dumps(call(http, "compare_post", "so fun", "", chosen))
            for handler in ("show_lineup", "show_choices"):
                yield http.post(f"gradio_api/run/{handler}", json={"data": [chosen]}).text

    names = ["mine.py:judge", f"{tmp_path}/mine.py:judge", "vote/mine.py:judge+baseline/always", "predictions/mine.csv"]
    for http in (app.http(visitor=True), app.http(token=False)):  # from afar, and from this machine without the token
        told = [reply for name in names for reply in replies(http, name)]
        assert not ran.exists()
        assert not any("0.812534" in reply or "0.687512" in reply for reply in told)

    assert "0.687512" in next(replies(app.http(), names[0]))
    assert ran.exists()
    (home / "sarcdemo.toml").write_text('aliases = {mine = "mine.py:judge"}')  # which is how the owner offers it
    assert "0.687512" in next(replies(app.http(visitor=True), "mine"))
    assert "Unknown detector" in next(replies(app.http(visitor=True), "mine.py:judge"))

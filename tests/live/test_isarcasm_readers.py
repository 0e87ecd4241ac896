import csv
import json

import pytest

from sarcdemo.data.datasets.download import PinnedFile, fetch

READERS_VOTES = PinnedFile(
    "iabufarha/iSarcasmEval/dfc708b53bde1bb571abfb5692f63231c2232195/third-party annotations/english_task_a.csv",
    "f8cf9b75c2968aee5578e22968928fe18799cc17644d0c416b3ba29ea574ec17",
    138141,
)


@pytest.mark.live
def test_five_readers_of_isarcasm_agree_at_alpha_042(cli, tmp_path):
    """The file says how many of five called each post sarcastic, which is all that alpha depends on."""
    with fetch(READERS_VOTES).open(encoding="utf-8", newline="") as file:
        records = [
            {
                "text": row["text"],
                "label": int(n < int(row["#humans_sarcasm"])),
                "annotator": f"{n}",
                "source": "review",
            }
            for row in csv.DictReader(file)
            for n in range(5)
        ]
    (tmp_path / "votes.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    assert cli("annotations", "import", "votes.jsonl").out.startswith("Added 7,000;")
    assert cli("annotations", "import", "votes.jsonl").out.startswith("Added 0;")
    assert round(cli("annotations", "stats", "--json").json()["krippendorff_alpha"], 2) == 0.42

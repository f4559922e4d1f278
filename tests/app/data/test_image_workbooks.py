import pandas as pd

from catlab.app.data.images.files import list_files
from catlab.app.data.images.listing import read_listing


def test_a_workbook_lists_images_unless_it_was_saved_as_text_too(tmp_path):
    rows = pd.DataFrame({"file": ["a", "b"], "category": ["A", "B"], "feature_x": [1, 2]})
    rows.assign(indicative=[True, None]).to_excel(tmp_path / "t.xlsx", index=False)
    for name in ("a.png", "b.png", "~$t.xlsx"):
        (tmp_path / name).touch()
    assert read_listing(list_files(tmp_path), "set").images == {
        2: {"id": "a", "category": "A", "features": {"x": 1}, "indicative": True},
        3: {"id": "b", "category": "B", "features": {"x": 2}},
    }
    rows.to_csv(tmp_path / "t.csv", index=False)
    assert read_listing(list_files(tmp_path), "set").table.name == "t.csv"

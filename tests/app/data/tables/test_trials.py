import io
import shutil

import pandas as pd
import pytest

from catlab.app.data.tables.layout import Layout
from catlab.app.data.tables.trials import read_trials
from catlab.app.errors import InputError

CLEAN = """participant,trial,feature_size,subtle_mark,category,feedback,response
007,1,1.5,dot,A,A,B
007,2,2,bar,B,,
NA,1,3,dot,A,,A
NA,2,1,dot,B,B,B
"""
JSPSYCH = """trial_type,subject_id,size,correct_response,response,shown,outcome
instructions,s1,,,j,,ok
image,s1,1,f,f,true,ok
fixation,s1,,,null,,ok
image,s1,2,j,F,true,ok
image,s1,2,j,null,false,ok
"""


def read(text, **layout):
    return read_trials(text.encode(), Layout(**layout))


def listed(column):
    return column.astype(object).where(column.notna(), None).tolist()


def test_a_clean_table_is_typed_and_assumes_nothing():
    table = read(CLEAN)
    assert table.notes == []
    assert table.rows["participant"].tolist() == ["007", "007", "NA", "NA"]
    assert table.rows["feature_size"].tolist() == [1.5, 2, 3, 1]
    assert listed(table.rows["feedback"]) == ["A", None, None, "B"]
    assert table.rows["correct"].tolist() == [False, False, True, True]
    assert table.rows["outcome"].tolist() == ["answered", "timeout", "answered", "answered"]


def test_order_case_and_missing_words_make_no_difference():
    header, *lines = CLEAN.replace("B,,\n", "B,NA,NA\n").replace("B,B,B", "B,b,b").splitlines()
    messy = "\n".join([header.upper(), lines[1], lines[3].replace("dot", "DOT"), *lines[::2]])
    pd.testing.assert_frame_equal(read(messy).rows, read(CLEAN).rows)


def test_a_frame_a_folder_and_a_zip_read_like_the_file(tmp_path):
    (tmp_path / "export" / "data").mkdir(parents=True)
    (tmp_path / "export" / "data" / "study-x_task-categorize_data.csv").write_text(CLEAN)
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "export")
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"participant": str}, keep_default_na=False)
    for source in (frame, tmp_path / "export", archive, read(CLEAN).rows):
        pd.testing.assert_frame_equal(read_trials(source).rows, read(CLEAN).rows)
    with pytest.raises(InputError, match="should hold one trial table"):
        read_trials(tmp_path)


def test_another_programs_export_needs_no_editing():
    table = read(JSPSYCH, features=["size"], keys={"f": "A", "j": "B"}, feedback_when="shown")
    assert listed(table.rows["response"]) == ["A", "A", None]
    assert listed(table.rows["feedback"]) == ["A", "B", None]
    assert table.rows["trial"].tolist() == [1, 2, 3]
    assert "2 rows are not trials and are left out; the first is row 2." in table.notes
    assert len(read(JSPSYCH, nominal=["size"], where={"shown": "TRUE"}).rows) == 2


def test_aliases_restarting_trials_and_numbered_stimuli():
    text = "subj,block,trial,stim,resp,cat\n1,2,1,4,0,1\n1,1,1,1,0,0\n1,1,2,2,1.0,1\n"
    table = read(text, bits="stim")
    assert table.rows[["trial", "feature_bit1", "feature_bit2"]].to_numpy().tolist() == [
        [1, 0, 0],
        [2, 1, 0],
        [3, 1, 1],
    ]
    assert table.rows["feedback"].tolist() == ["0", "1", "1"]
    assert table.rows["response"].tolist() == ["0", "1", "0"]
    assert any("category is taken as the feedback" in note for note in table.notes)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("participant", "who", "no participant column.*who, trial"),
        ("2,2,bar", "2,two,bar", "row 3, column feature_size: 'two'"),
        ("2,2,bar", "2,,bar", "row 3, column feature_size: the cell is empty"),
        ("007,2", "007,1", "row 3, column trial: '1' is a trial that"),
        ("007,2", "007,2.5", "not a whole number"),
        ("A,A,B", "A,A,j", "row 2, column response: 'j' is not one of the categories"),
        ("A,A,B", "A,wrong,B", "row 2, column feedback: 'wrong' is not a category"),
        ("NA,2", "na,2", "only in letter case"),
        ("3,dot,A,,A", ",,,,A", "row 4, column feature_size"),
    ],
)
def test_a_bad_value_is_reported_with_its_row_and_column(old, new, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN.replace(old, new))


def test_a_mistyped_category_does_not_become_a_third():
    text = "participant,feature_x,feedback,response\n" + "p,1,A,A\np,2,B,B\n" * 50 + "p,1,A.,A\n"
    with pytest.raises(InputError, match=r"row 102, column feedback: 'A\.'"):
        read(text)

import numpy as np
import pytest

from dementia_kit import InputError, read_table, read_visits


@pytest.fixture
def export(write):
    def make(*rows, header="record_id,redcap_event_name,age,mmse"):
        return write("\n".join([header, *rows]))

    return make


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["1,12_month_arm_1,,15", "1,baseline_arm_1,71,"], [[71, np.nan]]),
        (["1,baseline_arm_1,71,", "1,followup_baseline_arm_1,,15"], [[71, np.nan]]),
        (["1,baseline_arm_1,71,", "1,exit_screening_arm_1,,15"], [[71, np.nan]]),
        (["1,final_arm_1,,15", "1,baseline_arm_1,71,"], [[71, np.nan]]),
        (["1,screening_year_2_arm_1,,15", "1,baseline_arm_1,71,"], [[71, np.nan]]),
        (["1,screening_arm_1,71,27", "1,baseline_predose_arm_1,,22"], [[71, 22]]),
        (["1,baseline_arm_1,n/a,22", "1,enrolment_arm_1,71,NA"], [[71, 22]]),
        (["1,pre_baseline_arm_1,71,27", "1,month_0_arm_1,,22"], [[71, 22]]),
        (["1,baseline_clinic_arm_1,71,", "1,baseline_tests_arm_1,,22"], [[71, 22]]),
        (["1,baseline_ad_arm_1,71,22", "2,baseline_hc_arm_2,70,29"], [[71, 22], [70, 29]]),
        (["1,baseline_arm_1,71,22", "2,only_visit_arm_2,70,29"], [[71, 22], [70, 29]]),
    ],
)
def test_the_baseline_is_never_a_later_visit_and_no_arm_is_dropped(export, rows, expected):
    np.testing.assert_equal(read_table(export(*rows)).to_numpy(), expected)


@pytest.mark.parametrize(
    ("rows", "event"),
    [
        (["1,exit_arm_1,,15", "1,entry_arm_1,71,22"], "entry"),
        (["1,baseline_2_arm_1,70,", "1,baseline_arm_1,,22"], "baseline"),
        (["1,baseline_b_arm_1,,15", "1,baseline_a_arm_1,71,22"], "baseline_a_arm_1"),
        (["1,baseline_arm_1,71,22", "2,out_arm_2,,15", "2,in_arm_2,71,22"], ["baseline", "in"]),
    ],
)
def test_a_baseline_in_doubt_is_asked_for(export, rows, event):
    with pytest.raises(InputError, match="`baseline_event`"):
        read_table(export(*rows))
    assert set(read_table(export(*rows), baseline_event=event)["mmse"]) == {22}


def test_a_time_column_orders_events_whose_names_do_not(export):
    path = export("1,exit_arm_1,73,15", "1,entry_arm_1,71,22")
    assert read_visits(path, time_column="age")[["years", "mmse"]].to_numpy().tolist() == [
        [0, 22],
        [2, 15],
    ]


def test_of_a_repeating_event_the_first_instance_is_the_baseline(export):
    header = "record_id,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,mmse"
    path = export(
        "1,visit_arm_1,,10,20", "1,visit_arm_1,,2,25", "2,visit_arm_1,,1,28", header=header
    )
    assert list(read_table(path)["mmse"]) == [25, 28]


def test_the_arm_becomes_a_column_on_request(export):
    path = export("1,baseline_arm_1,71,22", "2,baseline_arm_2,70,29")
    assert list(read_table(path, columns=["redcap_arm"])["redcap_arm"]) == ["arm 1", "arm 2"]


def test_unticked_boxes_on_a_form_that_nobody_filled_in_are_missing(export):
    header = "record_id,risk___htn,risk___dm,history_complete"
    table = read_table(export("1,1,0,0", "2,0,0,0", "3,0,0,2", header=header))
    np.testing.assert_equal(table.to_numpy(), [[1, 0], [np.nan, np.nan], [0, 0]])

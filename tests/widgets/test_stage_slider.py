import pytest

from dementia_kit import SubtypeAndStage
from dementia_kit.course.toys import toy_routes
from dementia_kit.widgets.stages import stage_slider

ROUTES = {"one": list("abcd"), "other": list("cdab")}


def fitted(n_subtypes):
    table = toy_routes(dict(list(ROUTES.items())[:n_subtypes]))
    model = SubtypeAndStage(dict.fromkeys("abcd", 1), n_subtypes, n_starts=3, n_steps=200)
    return model.fit(table, None)


def test_two_routes_part_in_the_middle_and_meet_at_both_ends():
    model = fitted(2)
    slider = stage_slider(model, simulated=True)
    middle = bytes(slider.picture.value)
    assert float(slider.text.split()[-2]) == pytest.approx(4, abs=1)
    for stage in (0, model.n_stages_):
        slider.controls[0].value = stage
        assert "look alike" in slider.text and slider.picture.value != middle


def test_one_route_is_told_by_how_far_it_has_come():
    assert "has reached a and b." in stage_slider(fitted(1), simulated=True).text

import numpy as np

from model.recognition.grouping import PileFace, group_faces
from tests.engines import engine, face


def grouped(faces):
    return [sorted(each) for each in group_faces(engine("deep").views[0], faces)]


def matrix(person, number):
    return face("deep", person, number).views["embedding"]


def pile(matrices, photos=None, poor=False, damaged=False):
    photos = photos or range(len(matrices))
    return [PileFace(*each, poor, damaged) for each in zip(photos, matrices, strict=True)]


def between(one, other, share):
    mixed = (1 - share) * one + share * other
    return mixed * np.linalg.norm(one) / np.linalg.norm(mixed)


def test_people_are_told_apart_with_the_largest_group_first():
    shots = [(5, 1), (3, 1), (3, 2), (7, 1), (5, 2), (3, 3)]
    assert grouped(pile([matrix(*each) for each in shots])) == [[1, 2, 5], [0, 4], [3]]
    assert grouped([]) == []


def test_faces_between_two_people_do_not_chain_them():
    steps = [between(matrix(3, 1), matrix(5, 1), share) for share in (0.3, 0.5, 0.7)]
    people = [matrix(person, number) for person in (3, 5) for number in (1, 2, 3, 4)]
    assert not any({0, 4} <= set(each) for each in grouped(pile(people + steps)))


def test_a_burst_does_not_outvote_the_rest_of_its_group():
    half = between(matrix(3, 1), matrix(5, 1), 0.4)
    others = [matrix(3, number) for number in (2, 3, 4, 5, 6)] + [matrix(5, 1)]
    for copies in 1, 200:
        groups = grouped(pile(others + [half] * copies))
        assert groups[1:] == [[5]]


def test_two_faces_of_one_photo_are_two_people():
    twins = pile([matrix(3, number) for number in (1, 2, 3, 4)], photos=[0, 0, 1, 1])
    assert all(len({twins[i].photo for i in each}) == len(each) for each in grouped(twins))


def test_damaged_faces_join_a_group_but_start_none():
    damaged = pile([matrix(3, 1), matrix(3, 2)], poor=True, damaged=True)
    assert grouped(damaged) == [[0], [1]]
    assert grouped(damaged + pile([matrix(3, 3)], photos=[9])) == [[0, 1, 2]]


def test_poor_faces_need_a_closer_match():
    pairs = [[matrix(3, 1), between(matrix(3, 1), matrix(5, 1), n / 50)] for n in range(50)]
    sound, poor = (
        sum(len(grouped(pile(pair, poor=poor))) == 1 for pair in pairs) for poor in (False, True)
    )
    assert 0 < poor < sound

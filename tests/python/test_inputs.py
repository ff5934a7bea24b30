"""Every way to write the same problem gives the same result, and a wrong one a clear error."""

import dataclasses
import datetime
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import groupsynch as gs

DATA = gs.simulate("o3", 25, 0.6, 0.2, seed=1)
EXPECTED = gs.solve(DATA).elements


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "rows": list,
    "strided": lambda array: np.repeat(array, 2, axis=0)[::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "fortran": np.asfortranarray,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "series": lambda array: pd.Series(list(array), index=range(len(array), 0, -1)),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_an_array_does_not_matter(form):
    arrays = map(FORMS[form], (DATA.i, DATA.j, DATA.x))
    assert_array_equal(gs.solve(*arrays, group="o3").elements, EXPECTED)


@pytest.mark.parametrize("dtype", [*np.typecodes["AllInteger"], "float32", "float64", "object"])
def test_labels_may_have_any_numeric_type(dtype):
    for j in [DATA.j, DATA.j.astype(dtype)]:
        result = gs.solve(DATA.i.astype(dtype), j, DATA.x, group="o3")
        assert_array_equal(result.elements, EXPECTED)
        assert result.nodes.dtype == np.int64


def test_single_precision_is_widened():
    result = gs.solve(DATA.i, DATA.j, DATA.x.astype(np.float32), group="o3")
    assert_allclose(result.elements, EXPECTED, atol=1e-6)


@pytest.mark.parametrize("column", [list, pd.Series])
@pytest.mark.parametrize(
    "label",
    [
        lambda k: 3 * k + 1,
        lambda k: k - 7,
        lambda k: 2**32 + k,
        lambda k: 2**64 - 99 + k,
        lambda k: k / 4,
        str,
        lambda k: f"image {k:02}.jpg",
        lambda k: ("camera", 10 + k),
        lambda k: k if k < 20 else f"extra {k}",
    ],
)
def test_labels_come_back_as_they_were_given(label, column):
    i, j = (column([label(k) for k in ends.tolist()]) for ends in (DATA.i, DATA.j))
    result = gs.solve(i, j, DATA.x, group="o3", anchors={label(0): np.eye(3)})
    assert result.nodes.tolist() == [label(k) for k in range(25)]
    assert_allclose(result.elements, EXPECTED, atol=1e-8)


@pytest.mark.parametrize(
    "form", [np.asfortranarray, np.ndarray.tolist, scipy.sparse.csr_array, scipy.sparse.coo_matrix]
)
@pytest.mark.parametrize("group", ["u1", "o3"])
def test_the_matrix_gives_what_its_edges_give(form, group):
    data = gs.simulate(group, 70, 0.6, 0.2, seed=1)
    matrix = data.to_dense()
    result = gs.solve(form(matrix + np.eye(len(matrix))), group=group)
    assert result.edges == len(data.x)
    assert_allclose(result.elements, gs.solve(data).elements, atol=1e-12)


@pytest.mark.parametrize("place", [(0, 69), (69, 0), (33, 31), (40, 40)])
@pytest.mark.parametrize("value", [5j, np.nan, np.inf])
def test_one_bad_entry_of_a_matrix_is_named(place, value):
    matrix = gs.simulate("u1", 70, 0.6, 0.2).to_dense()
    matrix[place] = value
    with pytest.raises(ValueError, match=rf"(row|column) {place[0] + 1}\b"):
        gs.solve(matrix)


def test_measurements_are_not_copied():
    data = gs.simulate("o3", 300, 0.5, 0.2)
    arrays = data.i, data.j, data.x
    tracemalloc.start()
    gs.solve(*arrays, group="o3", method="spectral")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.i.nbytes


def test_a_result_outlives_changes_to_the_input():
    i, j, x = DATA.i.copy(), DATA.j.copy(), DATA.x.copy()
    result = gs.solve(i, j, x, group="o3", residuals=True)
    i[:], j[:], x[:] = 0, 0, np.nan
    assert_array_equal(result.elements, EXPECTED)
    assert_array_equal(result.residuals, gs.solve(DATA, residuals=True).residuals)


EDGES = [0, 1], [1, 2]
PHASES = [1j, 1j]


@pytest.mark.parametrize(
    ("error", "words", "arguments", "options"),
    [
        (ValueError, "2, 2 and 1 rows", (*EDGES, [1j]), {}),
        (ValueError, "edge 1 has the entry NaN", (*EDGES, [1j, np.nan]), {}),
        (ValueError, "nothing to solve", ([], [], np.zeros(0, complex)), {}),
        (ValueError, "which group", (*EDGES, [0.1, 0.2]), {}),
        (ValueError, "np.exp", (*EDGES, [0.1, 0.2]), {"group": "u1"}),
        (ValueError, "Rotation", (*EDGES, np.ones((2, 4))), {"group": "so3"}),
        (ValueError, "complex", (*EDGES, PHASES), {"group": "z2"}),
        (ValueError, "masked", (*EDGES, np.ma.array(PHASES, mask=[0, 1])), {}),
        (ValueError, "nan, which is no label", ([0, np.nan], [1, 2], PHASES), {}),
        (ValueError, "banana", (*EDGES, PHASES), {"group": "banana"}),
        (ValueError, "banana", (*EDGES, PHASES), {"method": "banana"}),
        (ValueError, "banana", (*EDGES, PHASES), {"convention": "banana"}),
        (ValueError, "edge 1 has weight -1", (*EDGES, PHASES), {"weights": [1, -1]}),
        (ValueError, "weights", (*EDGES, PHASES), {"weights": [1]}),
        (ValueError, "1 values of certain where 2", (*EDGES, PHASES), {"certain": [True]}),
        (ValueError, "certain is 2 at edge 1", (*EDGES, PHASES), {"certain": [0, 2]}),
        (ValueError, "<NA> at edge 0", (*EDGES, PHASES), {"certain": pd.array([None, True])}),
        (ValueError, "one boolean per edge", (*EDGES, PHASES), {"certain": True}),
        (TypeError, "not a matrix", ([[0, 1j], [-1j, 0]],), {"certain": [True]}),
        (ValueError, "threads is -1", (*EDGES, PHASES), {"threads": -1}),
        (ValueError, '"9" of the anchors', (*EDGES, PHASES), {"anchors": {9: 1j}}),
        (ValueError, "2 elements for 3 nodes", (*EDGES, PHASES), {"truth": PHASES}),
        (ValueError, "not Hermitian", ([[0, 1j], [1j, 0]],), {}),
        (ValueError, "square", (np.ones((2, 3)),), {"group": "z2"}),
        (ValueError, "pairs of node", (dataclasses.replace(DATA, edges=DATA.i),), {}),
        (TypeError, "must hold numbers", (*EDGES, ["a", "b"]), {}),
        (TypeError, "give i, j and x", EDGES, {}),
        (FileNotFoundError, "absent.g2o", ("absent.g2o",), {}),
    ],
)
def test_bad_input_is_refused_with_its_cause(error, words, arguments, options):
    with pytest.raises(error, match=words):
        gs.solve(*arguments, **options)


def test_a_bad_file_is_refused_with_its_line(tmp_path):
    (tmp_path / "edges.csv").write_text("i,j,sign\n0,1,1\n1,2,oops\n")
    with pytest.raises(ValueError, match="edges.csv, line 3"):
        gs.read(tmp_path / "edges.csv")


def test_certain_edges_pass_from_a_file_through_a_pickle_to_the_solver(tmp_path):
    table = pd.DataFrame({"i": [0, 1], "j": [1, 2], "sign": [1, -1], "certain": [True, False]})
    table.to_csv(tmp_path / "edges.csv")
    data = pickle.loads(pickle.dumps(gs.read(tmp_path / "edges.csv")))
    assert (data.certain.dtype, data.certain.tolist()) == (bool, [True, False])
    cut_short = dataclasses.replace(data, certain=data.certain[:1])
    with pytest.raises(ValueError, match="1 values of certain where 2"):
        gs.solve(cut_short)
    assert gs.solve(cut_short, certain=table.certain).elements.tolist() == [1, 1, -1]


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_equal_dates_are_one_node_in_any_unit(zone):
    dates = pd.date_range("2020-01-01", periods=3, freq="12D", tz=zone)
    i = pd.Series(dates[:2]).dt.as_unit("s")
    j = (i + pd.Timedelta("12D")).dt.as_unit("ns")
    j = j.dt.tz_convert("UTC") if zone else j
    for key in [dates[1], dates[1].to_pydatetime()]:
        result = gs.solve(i, j, PHASES, anchors={key: 1j})
        assert list(result.nodes) == list(dates)
        assert_allclose(result.elements, [-1, 1j, 1], atol=1e-9)


@pytest.mark.parametrize("start", ["2020-01-01", "2020-01-01 12:30", "2020-01-01 00:00Z"])
def test_a_timestamp_names_the_node_that_pandas_wrote_for_it(tmp_path, start):
    dates = pd.date_range(start, periods=2)
    pd.DataFrame({"i": dates[:1], "j": dates[1:], "sign": -1}).to_csv(tmp_path / "edges.csv")
    assert gs.solve(tmp_path / "edges.csv", anchors={dates[1]: 1}).elements.tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("first", "second", "other"),
    [
        ((np.str_("a"), np.int64(0)), ("a", 0), ("a", "0")),
        (frozenset([np.str_("a"), 8, 0]), frozenset([0, 8, "a"]), frozenset([0])),
        (np.datetime64("2020-01-01", "ns"), datetime.date(2020, 1, 1), np.datetime64("2020-01-02")),
        (pd.Timestamp(1), np.datetime64(1, "ns"), pd.Timestamp(0)),
        (np.timedelta64(36, "h"), pd.Timedelta("1.5D"), datetime.timedelta(1)),
    ],
)
def test_equal_labels_of_different_types_are_one_node(first, second, other):
    assert len(gs.solve([first, "x"], [other, second], PHASES).nodes) == 3


@pytest.mark.parametrize("column", [list, pd.Series])
@pytest.mark.parametrize("label", [pd.Timestamp(0), pd.Timedelta(0)])
def test_a_missing_time_is_no_label(label, column):
    with pytest.raises(ValueError, match="NaT, which is no label"):
        gs.solve(column([label, pd.NaT]), [1, 2], PHASES)


def test_a_series_is_matched_by_its_index():
    edges, truth = ([1, 2], [2, 3], PHASES), [1, -1j, -1]
    shuffled = pd.Series(truth, index=[1, 2, 3]).iloc[[1, 0, 2]]
    assert gs.solve(*edges, truth=shuffled).loss < 1e-15
    assert_allclose(gs.solve(*edges, anchors=shuffled.iloc[:1]).elements, truth, atol=1e-9)
    with pytest.raises(ValueError, match='index, which lacks node "3"'):
        gs.solve(*edges, truth=pd.Series(truth))


@pytest.mark.filterwarnings("ignore:the data are too noisy")
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_coherence_matrix_in_single_precision_is_hermitian_enough(form):
    for seed in range(40):
        samples = np.random.default_rng(seed).normal(size=(30, 200)).view(complex).astype("c8")
        samples /= np.linalg.norm(samples, axis=1, keepdims=True)
        matrix = samples @ samples.conj().T
        found = gs.solve(form(matrix), method="spectral")
        mean = (matrix.astype(complex) + matrix.conj().T) / 2
        assert_allclose(found.elements, gs.solve(mean, method="spectral").elements, atol=1e-9)


def test_fixed_vertices_are_held_in_a_g2o_output(tmp_path):
    source, output = tmp_path / "in.g2o", tmp_path / "out.g2o"
    source.write_text("VERTEX_SE2 0 0 0 0\nVERTEX_SE2 1 1 0 1.5\nFIX 1\nEDGE_SE2 0 1 1 0 0.5\n")
    gs.solve(gs.read(source), output=output)
    headings = [float(line.split()[-1]) for line in output.read_text().splitlines()[:2]]
    assert headings == [pytest.approx(1), 1.5]

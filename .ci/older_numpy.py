"""A pytest plugin for .ci/lowest: the tests for which NumPy 2.1 is the wrong reference.

gpuarray gives the latest NumPy's answers whichever is installed. These tests must still fail.
"""

import hypothesis
import pytest

# What NumPy 2.1 does, and the ends of the names of the tests that notice.
DIFFERENCES = {
    "has no matvec": [
        "test_products.py::test_stacked_products",
        "test_products.py::test_refusals_match_numpy[<lambda>9]",
    ],
    "prints no shape for an abridged array": [
        f"test_text_is_numpys[{dtype}-shape{n}]"
        for dtype in ("float32", "int64")
        for n in (5, 6, 7)
    ],
    "gives NaN for sinc of a float16 zero": [
        "test_composed.py::test_edge_values[float16]",
        "test_composed.py::test_any_values",
    ],
    "gives other special values for complex inverse sines": [
        f"test_edge_values[{name}-complex{bits}]"
        for name in ("arccosh", "arcsin", "arcsinh")
        for bits in (64, 128)
    ],
    "rounds twice in fix(x, out=x)": ["and_a_write_to_one_lands[host0]"],
    "reports no limit on dimensions": ["test_inspection_follows_the_device"],
    "takes a mask for indices in insert": ["test_insert_arranges_its_values"],
    "chooses more bins": ["test_estimators[auto]"],
    "interpolates a float16 quantile otherwise": ["test_quantiles.py::test_result_dtypes[float16]"],
    "lets a weight of zero be the least quantile": ["test_quantiles.py::test_weights"],
    "accepts arguments that it now refuses": [
        "test_histograms.py::test_refusals[numpy]",
        "test_quantiles.py::test_refusals[numpy]",
        "test_selection.py::test_refusals[partition-numpy]",
        "test_selection.py::test_refusals[argpartition-numpy]",
    ],
    "lacks an argument of reshape, trim_zeros or pad": [
        "test_reshape_and_ravel",
        "test_trim_zeros",
        "test_copies.py::test_other_arguments_and_refusals[<lambda>3]",
    ],
    "gives a Python int from count_nonzero": ["test_program[ising]"],
}


def pytest_collection_modifyitems(items):
    for item in items:
        for difference, ends in DIFFERENCES.items():
            if item.nodeid.endswith(tuple(ends)):
                # Another version of Hypothesis may draw no example that differs.
                strict = not hypothesis.is_hypothesis_test(item.obj)
                item.add_marker(pytest.mark.xfail(reason=f"NumPy 2.1 {difference}", strict=strict))

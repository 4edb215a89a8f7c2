"""The miners stay inside their buffers. The mode is chosen at import, so these run in other processes."""

import os
import subprocess
import sys

import pytest

# Unoptimised code compiles in a fraction of the time, and keeps every access that the source makes.
CHECKED = {"MOTHERLODE_CHECK_KERNELS": "1", "NUMBA_OPT": "0"}


def checked(*arguments):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | CHECKED, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


@pytest.mark.timeout(900)
def test_the_oracle_tests_and_the_swarms_pass():
    swarms = ["against_the_oracle", "rare_and_common_items_together", "sizes_around_a_word"]
    status, output = checked(
        *("-m", "pytest", "-xq", "-p", "no:cacheprovider"),
        *(
            "tests/mining/test_exact_oracle.py",
            "tests/mining/test_gain_oracle.py",
            "tests/mining/test_rules_oracle.py::test_any_question",
            "tests/mining/test_sequences_oracle.py",
            "tests/mining/test_selection.py::test_category_level_adds_up_each_categorys_lines",
            "tests/insight/test_explain.py",
            "tests/readers/test_scanning.py",
            "tests/readers/test_spmf_sequences.py",
            "tests/mining/test_ranking.py",
            "tests/kernels/test_pointers.py",
            "tests/writers/test_formats.py::test_any_amount_prints_as_python_prints_it",
            "tests/writers/test_formats.py::test_texts_of_any_size_are_copied_whole",
        ),
        *(f"tests/swarm/test_search.py::test_{name}" for name in swarms),
    )
    assert status == 0, output


def test_a_buffer_that_is_sized_too_small_is_caught():
    script = """
from motherlode.analyses.itemsets import exact
from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from tests.baskets import dataset

exact.warm_up()
exact.state.ENTRY_PADDING = 0
solve(dataset([{str(n): 1, str(n + 1): 2} for n in range(99)]), Spec(min_utility=1))
"""
    status, output = checked("-c", script)
    assert status == 1
    assert output.endswith("sorting.rank_of went outside a buffer.\n")

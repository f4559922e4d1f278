import numba
import numpy as np
import pytest

from catlab.models.engine.kernels import exp, kernel, log


def exp_and_log(values, exps, logs):
    for i in range(len(values)):
        exps[i] = exp(values[i])
        logs[i] = log(exps[i])


def test_exp_and_log_are_accurate_and_compile_with_nowhere_to_cache(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(exp_and_log)
    values = np.linspace(-30, 30, 10_001, dtype=np.float32)
    exps, logs = np.empty((2, len(values)), dtype=np.float32)
    kernel(exp_and_log)(values, exps, logs)
    assert exps == pytest.approx(np.exp(values.astype(float)), rel=3e-6)
    assert logs == pytest.approx(values, abs=6e-6)

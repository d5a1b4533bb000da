"""FinRL's four technical indicators, from prices [days, stocks]. None looks ahead."""

import numpy as np

WINDOW = 30

INDICATORS = ("macd", "rsi_30", "cci_30", "dx_30")


def macd(close: np.ndarray) -> np.ndarray:
    return _smooth(close, 2 / 13) - _smooth(close, 2 / 27)


def relative_strength(close: np.ndarray) -> np.ndarray:
    change = _change(close)
    gain, movement = _smooth(change.clip(0), 1 / WINDOW), _smooth(np.abs(change), 1 / WINDOW)
    return np.divide(100 * gain, movement, out=np.full(close.shape, 50.0), where=movement > 0)


def commodity_channel(close: np.ndarray, high: np.ndarray, low: np.ndarray) -> np.ndarray:
    typical = (close + high + low) / 3
    index = np.zeros(typical.shape)
    for day, today in enumerate(typical):
        # Relative to today, a flat window is exactly zero and not a ratio of rounding errors.
        window = typical[max(0, day + 1 - WINDOW) : day + 1] - today
        mean = window.mean(0)
        deviation = np.abs(window - mean).mean(0)
        np.divide(-mean, 0.015 * deviation, out=index[day], where=deviation > 0)
    return index


def directional_movement(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    rise, fall = _change(high).clip(0), _change(-low).clip(0)
    up = _smooth(rise * (rise > fall), 2 / (WINDOW + 1))
    down = _smooth(fall * (fall > rise), 2 / (WINDOW + 1))
    total = up + down
    return np.divide(100 * np.abs(up - down), total, out=np.zeros(high.shape), where=total > 0)


def _change(series: np.ndarray) -> np.ndarray:
    return np.diff(series, axis=0, prepend=series[:1])


def _smooth(series: np.ndarray, rate: float) -> np.ndarray:
    """The exponential mean, with weights that sum to 1 from the first day."""
    import pandas as pd

    return pd.DataFrame(series).ewm(alpha=rate).mean().to_numpy()

"""In most of Kepler's pairs the outer planet is the larger. Can detection bias alone explain that?

The model has no trend of size with period, so any trend among its detections comes from the survey.
"""

import numpy as np

import syssim
from syssim.plots import plot_prediction, save_figure


def outer_is_larger(planets):
    return np.mean(planets.ratio("radius") > 1)


print(f"Among all of the model's planets: {outer_is_larger(syssim.simulate('color-fraction', seed=1)):.3f}")
statistic = syssim.Statistic("outer_is_larger", outer_is_larger, "number", "Share of pairs with the larger outside")
prediction = syssim.predict(statistic, "color-fraction", seed=1)
print(prediction)
save_figure(plot_prediction(prediction), "outwards.png")

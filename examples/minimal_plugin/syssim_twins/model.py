"""A clustered model in which all the planets of a system have one radius."""

from syssim.population import Batch, Model, Parameter, Stage, Uniform, clustered


class TwinRadii(Stage):
    """Draws one radius per system, uniform in its logarithm."""

    name = "sizes"
    writes = ("planet.radius",)
    parameters = (Parameter("largest_twin", 3.0, 0.5, 10.0, "Largest radius", "Earth radii"),)

    def run(self, batch: Batch) -> None:
        radius = 0.5 * (batch.parameter("largest_twin") / 0.5) ** batch.uniform("system", "radius")
        batch["planet.radius"] = batch.spread(radius, "system", "planet")


def twins() -> Model:
    model = clustered().replace_stage("sizes", TwinRadii()).with_priors(Uniform("largest_twin", 1.0, 10.0))
    return model.derive(name="twins", description="Every planet of a system has the same radius")

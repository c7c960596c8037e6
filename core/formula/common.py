"""Formulas that people often fit, to choose from a list."""

from dataclasses import dataclass

from core.formula.tokens import quoted


@dataclass(frozen=True)
class CommonFormula:
    title: str
    curve: str  # of {x}; each parameter is in braces too

    def written(self, y: str, x: str, columns: tuple[str, ...] | list[str] = ()) -> str:
        """For these two columns. A parameter named like any of `columns` gets a number."""
        taken = {name.casefold().split(" ")[0] for name in (y, x, *columns)}
        return f"{quoted(y)} ~ {self.curve.format_map(_Names(quoted(x), taken))}"


@dataclass(frozen=True)
class _Names:
    x: str
    taken: set[str]

    def __getitem__(self, name: str) -> str:
        while name != "x" and name.casefold() in self.taken:
            name += "0"
        return self.x if name == "x" else name


COMMON_FORMULAS = (
    CommonFormula("Straight line", "{a} + {b} * {x}"),
    CommonFormula("Parabola", "{a} + {b} * {x} + {c} * {x}^2"),
    CommonFormula("Power law", "{a} * {x}^{p}"),
    CommonFormula("Exponential decay", "{a} * exp(-{x} / {tau}) + {c}"),
    CommonFormula("Two decays", "{a1} * exp(-{x} / {tau1}) + {a2} * exp(-{x} / {tau2})"),
    CommonFormula("Gaussian peak", "{a} * exp(-({x} - {mu})^2 / (2 * {sigma}^2)) + {c}"),
    CommonFormula("Lorentzian peak", "{a} / (1 + (({x} - {mu}) / {width})^2) + {c}"),
    CommonFormula("Logistic growth", "{top} / (1 + exp(-{k} * ({x} - {middle})))"),
    CommonFormula("Michaelis-Menten", "{vmax} * {x} / ({km} + {x})"),
    CommonFormula("Dose-response", "{low} + ({high} - {low}) / (1 + ({ec50} / {x})^{hill})"),
    CommonFormula("Sine wave", "{a} * sin(2 * pi * {x} / {period} + {phase}) + {c}"),
    CommonFormula("Damped wave", "{a} * exp(-{x} / {tau}) * cos({omega} * {x} + {phase}) + {c}"),
)

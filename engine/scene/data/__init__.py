"""The kinds of data that a scene can hold."""

from engine.scene.data import named
from engine.scene.data.formula import FormulaData
from engine.scene.data.painted import PaintedData, SketchData
from engine.scene.data.table import TableData

Data = (
    FormulaData
    | TableData
    | PaintedData
    | SketchData
    | named.Steps
    | named.Checkerboard
    | named.Moons
    | named.Circles
    | named.Spirals
    | named.Blobs
    | named.Friedman1
    | named.Friedman2
    | named.Friedman3
    | named.Dominant
    | named.Holiday
    | named.Taxi
)

"""The kinds of data that a scene can hold."""

from engine.scene.data.formula import FormulaData
from engine.scene.data.table import TableData

Data = FormulaData | TableData

"""Controls, made from the declarations of the settings that they edit."""

from gui.controls.control import Control
from gui.controls.factory import control_for
from gui.controls.form import Form

__all__ = ["Control", "Form", "control_for"]

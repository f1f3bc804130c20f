"""The tasks: their landmarks, their errors and their scripted policies."""

from typing import Any

import numpy as np

from mjvbd._library import Floats
from mjvbd.gym._vector import STRIDE, Array, PickerEnv

FOLDED = 0.015  # the error under which the towel counts as folded, m


def _state(observations: Any) -> Any:
  return observations["state"] if isinstance(observations, dict) else observations


def _read(observations: Any) -> tuple[Array, Array]:
  """The positions of the pickers, and of the landmarks."""
  state = np.reshape(_state(observations), (-1, 35))
  return state[:, :8].reshape(-1, 2, 4)[..., :3], state[:, 8:].reshape(-1, 9, 3)


def _actions(observations: Any, goal: Array, grips: Any) -> Array:
  """Those that move the pickers towards a goal, for one world or for several."""
  pickers, _ = _read(observations)
  moves = (0.4 * (goal - pickers) / STRIDE).clip(-1, 1)
  grips = np.broadcast_to(np.where(grips, 1, -1).reshape(-1, 1), (*pickers.shape[:2], 1))
  actions = np.concatenate([moves, grips], axis=-1, dtype=np.float32)
  return actions.reshape(*np.shape(_state(observations))[:-1], 8)


def _fold(observations: Any, age: int, steps: int, pace: float, height: float) -> Array:
  """Takes landmarks 0 and 2 over to 6 and 8 in an arc, which comes down as they near."""
  pickers, marks = _read(observations)
  goal = marks[:, [0, 2]]
  if age >= 16:
    across = (marks[:, [6, 8]] - pickers) * [1, 1, 0]
    distance = np.linalg.norm(across, axis=-1, keepdims=True)
    goal = pickers * [1, 1, 0] + across * np.minimum(1, pace / (distance + 1e-9))
    goal[..., 2:] = 0.01 + np.minimum(0.35 * distance, height)
  return _actions(observations, goal, 14 <= age < steps - 1)


class TowelFold(PickerEnv):
  """Fold a towel in half, with its first rows of vertices onto its last.

  The landmarks are its corners, the middles of its sides and its centre, as a 3 x 3 grid. The error
  is the mean distance over the table between vertices that the fold brings together.
  """

  model_file, tolerance, scripted_steps = "pickers.xml", FOLDED, 64

  def _grid(self) -> Array:
    return np.arange(len(self._flat)).reshape(round(len(self._flat) ** 0.5), -1)

  def _find_landmarks(self) -> Array:
    every = (len(self._grid()) - 1) // 2
    return self._grid()[::every, ::every].ravel()

  def _error_of(self, positions: Floats) -> Floats:
    grid = positions.reshape(-1, *self._grid().shape, 3)[..., :2]
    error: Floats = np.linalg.norm(grid - grid[:, ::-1], axis=-1).mean(axis=(1, 2))
    return error

  @staticmethod
  def scripted_actions(observations: Any, age: int) -> Array:
    return _fold(observations, age, TowelFold.scripted_steps, pace=0.02, height=0.06)


class ShirtFold(PickerEnv):
  """Fold a T-shirt's hem up to its shoulders.

  The landmarks are three rows, each of left, middle and right: the hem, the waist and the
  shoulders. The error is the mean distance over the table between the first row and the last.
  """

  model_file, tolerance, scripted_steps = "shirt_pickers.xml", 0.04, 76

  def _find_landmarks(self) -> Array:
    points = [(x, y, 0) for y in (-0.35, 0, 0.305) for x in (-0.25, 0, 0.25)]
    return np.array([self._deformables[0].nearest(point).vertex for point in points])

  def _error_of(self, positions: Floats) -> Floats:
    marks = positions[:, self._landmarks, :2]
    error: Floats = np.linalg.norm(marks[:, :3] - marks[:, 6:], axis=-1).mean(axis=1)
    return error

  @staticmethod
  def scripted_actions(observations: Any, age: int) -> Array:
    return _fold(observations, age, ShirtFold.scripted_steps, pace=0.04, height=0.14)


class CableRoute(PickerEnv):
  """Lead a cable from its socket to the left of one peg, the right of the next, and on to a goal.

  The landmarks are spaced evenly from the socket to the free end. The error is the largest distance
  over the table: of the cable from either peg's proper side, or of its end from the goal.
  """

  model_file, tolerance, scripted_steps = "cable.xml", 0.025, 96

  def _find_landmarks(self) -> Array:
    return np.linspace(0, len(self._flat) - 1, 9).round().astype(int)

  def _place(self, rotation: Floats, shift: Floats) -> Floats:
    placed: Floats = (self._flat - self._flat[0]) @ rotation + self._flat[0]
    return placed

  def _error_of(self, positions: Floats) -> Floats:
    gaps = np.linalg.norm(positions[:, :, None, :2] - self.model.site_pos[:, :2], axis=-1)
    error: Floats = np.maximum(gaps[..., :-1].min(axis=1).max(axis=1), gaps[:, -1, -1])
    return error

  @staticmethod
  def scripted_actions(observations: Any, age: int) -> Array:
    pickers, marks = _read(observations)
    goal = pickers.copy()
    ages = 20, 38, 50, 62, 72, 88
    path = [(-0.2, 0.42), (-0.14, 0.08), (-0.02, 0.05), (0, -0.07), (0.14, -0.06), (0.25, 0)]
    goal[:, 0] = [*(np.interp(age, ages, axis) for axis in zip(*path, strict=True)), 0.01]
    if age < ages[0]:
      goal[:, 0] = marks[:, -1]
    return _actions(observations, goal, [ages[0] - 2 <= age < CableRoute.scripted_steps - 1, False])

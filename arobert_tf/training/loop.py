"""The training loop."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from arobert_tf.errors import InputError, require
from arobert_tf.formats.model_folder import MANIFEST
from arobert_tf.formats.outputs import atomic_output
from arobert_tf.formats.paths import PathLike, copy_files, file_fault
from arobert_tf.formats.weights import Weights
from arobert_tf.layers.named_weights import get_weights, set_weights
from arobert_tf.progress import log, progress
from arobert_tf.records.batches import Batch
from arobert_tf.tasks.base import EncoderModel
from arobert_tf.training.devices import choose_precision, from_chief, is_chief
from arobert_tf.training.interrupts import deferred_interrupt
from arobert_tf.training.settings import TrainingSettings
from arobert_tf.training.step import GRADIENT_NORM, TrainingStep
from arobert_tf.training.workspace import Workspace, digest

_STEPS_BETWEEN_SUMMARIES = 20
_BEST = "best/"


@dataclass
class Run:
    """One run. `batches(step)` yields the global batches from that step on.

    `data` identifies the inputs. If there is a `validate`, it is called every `validate_every`
    steps, and the weights that it scores highest are the ones kept. `finish` is called once
    those weights are in place, before they are saved.
    """

    model: EncoderModel
    batches: Callable[[int], Iterator[Batch]]
    steps: int
    settings: TrainingSettings
    strategy: tf.distribute.Strategy
    data: Any
    validate: Callable[[], float] | None = None
    validate_every: int = 1
    finish: Callable[[], None] | None = None


def run_training(run: Run, out: PathLike, overwrite: bool, compact: bool = False) -> None:
    """Train, resuming if the same run was broken off, and write the model to `out`.

    Of several machines only the chief touches `out`, so they need no shared disk.
    """
    model, settings = run.model, asdict(run.settings)
    for name in ("checkpoint_seconds", "accumulation", "xla"):  # None changes the result.
        del settings[name]
    model.manifest.training |= {"steps": run.steps, **settings}
    identity = digest(
        [asdict(model.manifest), run.data, model.confusions and model.confusions.stored()], sort_keys=True
    )
    own = np.frombuffer(identity.encode(), np.uint8).astype(np.float32)
    cause = "this machine has other data or settings than the chief; run the same command on each"
    require((from_chief(run.strategy, own) == own).all(), cause)
    model.encoder.dtype_policy = choose_precision(run.settings.precision, model.manifest.encoder.width)
    model.encoder.xla = run.settings.xla
    if is_chief(run.strategy):
        _train_and_write(run, Workspace(out, identity, overwrite), out, overwrite, compact)
    else:
        for _ in _steps(run, TrainingStep(model, run.settings, run.strategy), {}):
            pass
    from_chief(run.strategy, np.zeros(1, np.float32))  # No machine leaves before the model is written.


def _train_and_write(run: Run, workspace: Workspace, out: PathLike, overwrite: bool, compact: bool) -> None:
    model, saved = run.model, workspace.restore()
    try:
        if best := _train(run, workspace, saved):
            set_weights(model, best, workspace.folder, _BEST)
            model.manifest.training["best_valid_score"] = float(best[_BEST + "score"])
        if run.finish:
            run.finish()
        with atomic_output(out, overwrite, MANIFEST) as folder:
            model.write(folder, compact)
            copy_files(workspace.logs, folder / workspace.logs.name)
    except BaseException as error:
        workspace.remove_unless_resumable()
        if isinstance(error, tf.errors.OpError) and str(workspace.logs) in error.message:
            raise InputError(f"could not be written: {file_fault(error)}", workspace.logs) from None
        raise
    workspace.remove()


def _steps(run: Run, update: TrainingStep, saved: Weights) -> Iterator[tuple[int, dict[str, float]]]:
    """Take up the chief's checkpoint, and yield the number of steps done and the loss terms after each."""
    first_step = int(from_chief(run.strategy, np.array([saved.get("step", 0)], np.float64))[0])
    if first_step:
        log.info("Resuming at step %d of %d.", first_step, run.steps)
        for name, variable in update.state.items():
            variable.assign(from_chief(run.strategy, saved.pop(name) if saved else variable.numpy()))
    for done, batch in zip(range(first_step + 1, run.steps + 1), run.batches(first_step), strict=False):
        terms = update(batch, done - 1, run.steps)
        # The weights are spoilt by now, so this comes before any checkpoint.
        cause = f"the loss or its gradient is not finite at step {done}; try a lower --learning-rate"
        require(all(map(math.isfinite, terms.values())), cause)
        del terms[GRADIENT_NORM]
        yield done, terms


def _train(run: Run, workspace: Workspace, saved: Weights) -> Weights:
    update = TrainingStep(run.model, run.settings, run.strategy)
    best = {name: saved[name] for name in saved if name.startswith(_BEST)}
    last_saved, smoothed = time.monotonic(), math.nan
    with (
        closing(tf.summary.create_file_writer(str(workspace.logs))) as writer,
        progress("Training", run.steps) as report,
        deferred_interrupt() as interrupted,
    ):
        for done, terms in _steps(run, update, saved):
            loss = sum(terms.values())
            smoothed = loss if math.isnan(smoothed) else 0.95 * smoothed + 0.05 * loss
            report(done, f"loss {smoothed:.3f}")
            if done % _STEPS_BETWEEN_SUMMARIES == 0 or done in (1, run.steps):
                rate = run.settings.rate_at(done - 1, run.steps)
                _summarize(
                    writer, done, loss=loss, learning_rate=rate, **{f"loss/{n}": v for n, v in terms.items()}
                )
            if run.validate and done % run.validate_every == 0:
                score = run.validate()
                log.info("Epoch %d: loss %.3f, valid %.4f", done // run.validate_every, smoothed, score)
                _summarize(writer, done, valid=score)
                # A tie goes to the later weights, which have trained at a lower rate.
                if not best or score >= best[_BEST + "score"]:
                    kept = {**get_weights(run.model), "score": np.array(score)}
                    best = {_BEST + name: array for name, array in kept.items()}
            stopping = interrupted.is_set()
            if stopping or time.monotonic() - last_saved >= run.settings.checkpoint_seconds:
                state = {name: variable.numpy() for name, variable in update.state.items()}
                workspace.save({**state, **best, "step": np.array(done)})
                last_saved = time.monotonic()
            if stopping:
                raise KeyboardInterrupt(f"Step {done} is saved; repeat the command to go on.")
    return best


def _summarize(writer: tf.summary.SummaryWriter, step: int, **scalars: float) -> None:
    with writer.as_default(step):
        for name, value in scalars.items():
            tf.summary.scalar(name, value)

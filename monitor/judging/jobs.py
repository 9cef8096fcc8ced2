"""The jobs of this package, in order."""

from monitor import queues
from monitor.judging.asking import ask_models
from monitor.sampling.sample import sample
from monitor.stage import Job, Stage

JOBS: tuple[Job, ...] = (
    Stage(queues.SAMPLE, sample),
    Stage(queues.JUDGE, ask_models, batch=8, calls_out=True, gathers_for=0),
)

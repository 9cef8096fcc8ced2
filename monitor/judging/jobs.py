"""The jobs of this package, in order."""

from monitor import queues
from monitor.judging import asking, outlets, upkeep
from monitor.judging.panel import TO_LANGFUSE, TO_OTLP
from monitor.judging.sessions import close_sessions
from monitor.sampling.offer import SESSIONS
from monitor.sampling.sample import sample
from monitor.stage import Chore, Job, Stage

JOBS: tuple[Job, ...] = (
    Stage(queues.SAMPLE, sample, batch=500),
    Stage(SESSIONS, close_sessions, batch=50, gathers_for=0),
    Stage(queues.JUDGE, asking.ask_models, batch=asking.BATCH, calls_out=True, gathers_for=0),
    # A hundred scores with the longest reasons stay under Langfuse's 1 MB.
    Stage(TO_LANGFUSE, outlets.to_langfuse, batch=100, calls_out=True),
    Stage(TO_OTLP, outlets.to_otlp, batch=500, calls_out=True),
    Chore("wake_judges", upkeep.wake, upkeep.wake_every),
    Chore("doubt_judges", upkeep.warn, upkeep.warn_every),
)

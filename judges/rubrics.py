"""The built-in model judges."""

from judges.judge import Judge

grounded = Judge(
    name="grounded",
    question="Is every factual statement in the output supported by the documents?",
    reads=("documents", "output"),
    passes_when="The documents state or imply each one.",
    fails_when="The output states something that the documents omit or contradict.",
)

complete = Judge(
    name="complete",
    question="Does the output deal with everything that the user's input asks?",
    passes_when="Each request is answered, acted on, or met with a question that is needed to go on.",
    fails_when="A request is ignored, or the output is about something else.",
)

RUBRICS = {judge.name: judge for judge in (grounded, complete)}

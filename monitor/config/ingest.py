"""How traces come in and become turns."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, StringConstraints, model_validator

from monitor.config.section import Section

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _one_or_many(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


Words = Annotated[tuple[Word, ...], BeforeValidator(_one_or_many)]


class Source(Section):
    """Where a value is in a trace. A plain string is short for `attribute`."""

    attribute: Word
    """An attribute's name, optionally followed by a path into its JSON, such as `app.request.messages.0.text`."""
    span: str = "*"
    """Read only spans whose name matches this pattern."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"attribute": given} if isinstance(given, str) else given


class DocumentsSource(Source):
    """A list of documents, and the paths within each one."""

    id: str = "id"
    """The path of a document's id."""
    content: str = "content"
    """The path of its text."""
    score: str = "score"
    """The path of its retrieval score."""


class ToolCallsSource(Source):
    """A list of tool calls, and the paths within each one."""

    name: str = "name"
    """The path of the tool's name."""
    arguments: str = "arguments"
    """The path of the call's arguments."""
    result: str = "result"
    """The path of its result."""
    error: str = "error"
    """The path of its error."""


class MappingConfig(Section):
    """Where your application's spans keep each field, if they use attribute names of their own. A mapping takes
    priority over the built-in conventions.
    """

    input: Source | None = None
    """The user's message."""
    output: Source | None = None
    """The answer."""
    session: Source | None = None
    """The conversation's id."""
    user: Source | None = None
    """The user's id."""
    tags: Source | None = None
    """A tag, or a list of them."""
    documents: DocumentsSource | None = None
    """The retrieved documents."""
    tool_calls: ToolCallsSource | None = None
    """The tool calls."""


class Filter(Section):
    """Matches a trace that meets every condition given. Patterns take `*` and `?`, and ignore case."""

    name: str | None = None
    """A pattern for the name of the trace or of its root span."""
    service: str | None = None
    """A pattern for the resource's `service.name`."""
    environment: str | None = None
    """A pattern for the environment."""
    tag: str | None = None
    """A pattern for any one of the tags that the client sent."""
    attributes: dict[str, str | bool] = Field(default_factory=dict)
    """Patterns by attribute, resource attribute or metadata key, on any span."""

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not (self.name or self.service or self.environment or self.tag or self.attributes):
            raise ValueError("a filter needs a name, service, environment, tag or attributes")
        return self


Filters = Annotated[tuple[Filter, ...], BeforeValidator(_one_or_many)]


class TagsConfig(Section):
    """Rules that tag turns. A turn that no rule tags keeps the tags of the turn before it in its session."""

    from_metadata: Words = ()
    """Metadata keys whose values become tags."""
    keywords: dict[Word, Words] = Field(default_factory=dict)
    """For each tag, the words and phrases that give a turn that tag when the user writes them. `pay*` matches any
    ending.
    """


class IngestConfig(Section):
    """How traces are received, and read into turns."""

    settle_seconds: NonNegativeFloat = 2
    """How long a trace waits for more spans after its root has arrived."""
    settle_seconds_without_root: NonNegativeFloat = 60
    """How long a trace with no root must be quiet before it counts as a partial turn."""
    grpc_port: Annotated[int, Field(ge=0, le=65535)] | None = None
    """Also take OTLP over gRPC on this port. Clients expect 4317."""
    max_projects: Annotated[int, Field(ge=1)] = 100
    """The most projects that may send within a week. Beyond that, traces from a new project are refused."""
    max_environments: Annotated[int, Field(ge=1)] = 50
    """The most environments of one project that may send within a week. Beyond that, new ones are stored as `other`."""
    mapping: MappingConfig = MappingConfig()
    """Where to find a turn's fields in spans that follow no convention."""
    ignore: Filters = ()
    """Traces that match any of these filters do not become turns. Use it for background jobs and health checks."""
    only: Filters = ()
    """If given, only traces that match one of these filters become turns."""
    json_answers: bool | Words = False
    """Set it to `true`, or to a list of projects, if the answers really are JSON. They are then kept whole, and not
    reported as unreadable.
    """
    json_questions: bool | Words = False
    """Set it to `true`, or to a list of projects, if the users' messages really are JSON. They are then not reported as
    unreadable.
    """
    tags: TagsConfig = TagsConfig()
    """Tags from metadata and from keywords."""
    prompt_fingerprints: bool = True
    """If the client does not name its prompt, identify it by a hash of the system prompt, once several sessions have
    used it.
    """

    def expects_json(self, field: str, project: str) -> bool:
        """Return whether a project's `input` or `output` is declared to be JSON."""
        declared = self.json_questions if field == "input" else self.json_answers
        return declared if isinstance(declared, bool) else project in declared

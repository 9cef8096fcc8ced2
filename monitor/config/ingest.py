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
    """An application's own names. A mapped value wins over what the conventions find."""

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
    """Tags for traffic that has none. A turn that gets none here keeps those of the turn before it in its session."""

    from_metadata: Words = ()
    """Metadata keys whose values become tags."""
    keywords: dict[Word, Words] = Field(default_factory=dict)
    """For each tag, the words and phrases in a user's message that give it. `pay*` matches any ending."""


class IngestConfig(Section):
    """How traces are received, and read into turns."""

    settle_seconds: NonNegativeFloat = 2
    """How long a trace waits for more spans after its root has arrived."""
    settle_seconds_without_root: NonNegativeFloat = 60
    """How long a trace with no root must be quiet before it counts as a partial turn."""
    grpc_port: Annotated[int, Field(ge=0, le=65535)] | None = None
    """Also take OTLP over gRPC on this port. Clients expect 4317."""
    max_projects: Annotated[int, Field(ge=1)] = 100
    """How many projects may send within a week. Traces of a further new project are refused."""
    max_environments: Annotated[int, Field(ge=1)] = 50
    """How many environments of one project may send within a week. Further new ones count as `other`."""
    mapping: MappingConfig = MappingConfig()
    """Where to find a turn's fields in spans that follow no convention."""
    ignore: Filters = ()
    """Traces that match any of these are no user's turn."""
    only: Filters = ()
    """If given, traces that match none of these are no user's turn."""
    json_answers: bool | Words = False
    """The answers really are JSON, in every project or in those listed: keep them whole, and do not report them."""
    json_questions: bool | Words = False
    """The users' messages really are JSON, in every project or in those listed: do not report them."""
    tags: TagsConfig = TagsConfig()
    """Tags from metadata and from keywords."""
    prompt_fingerprints: bool = True
    """Name a turn's prompt by a hash of its system prompt, where the client names none and the prompt recurs."""

    def expects_json(self, field: str, project: str) -> bool:
        """Return whether a project's `input` or `output` is declared to be JSON."""
        declared = self.json_questions if field == "input" else self.json_answers
        return declared if isinstance(declared, bool) else project in declared

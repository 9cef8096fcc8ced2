"""People's labels, and how well a judge agrees with them."""

from typing import Annotated

from monitor.web.replies.base import Number, Reply, Share, Timestamp, one_of

PassOrFail = Annotated[str, one_of("pass", "fail")]


class LabelsReceived(Reply):
    """What became of the labels that were sent."""

    accepted: int
    changed: int
    """Those that were new, or differed from the same person's earlier one."""


class StoredLabel(Reply):
    """One person's pass or fail on one turn. It can be sent back as it is."""

    turn_id: str
    project: str
    judge: str | None
    """Null for a label about the turn as a whole."""
    label: PassOrFail
    category: str | None
    by: str | None
    note: str | None
    random: bool
    """Every turn had the same chance of being picked. False for Review's random picks, which have a `probability`."""
    probability: Share | None
    """The chance that the turn had of being picked, where that is known and differs between turns."""
    picked_at_random: bool
    """It has `random` or a `probability`, so it can correct a pass rate. This field is ignored if it is sent back."""
    settles: bool
    """It decides a disagreement between people."""
    time: Timestamp
    """When it was given."""


class AgreementIntervals(Reply):
    """The low and high end of each figure's 95% interval."""

    agreement: tuple[Share, Share] | None
    kappa: tuple[Number, Number] | None
    sensitivity: tuple[Share, Share] | None
    specificity: tuple[Share, Share] | None


class Agreement(Reply):
    """How well a judge agrees with people. A figure is null where the labels do not allow it."""

    labels: int
    """The labelled turns that the judge passed or failed. Each counts once, however many people labelled it."""
    agreement: Share | None
    """The share of them on which the judge and people agree."""
    kappa: Number | None
    """Agreement beyond chance, as Cohen's kappa: 1 is full agreement, and 0 is no better than chance."""
    sensitivity: Share | None
    """Of the turns that people passed, the share that the judge passed."""
    specificity: Share | None
    """Of the turns that people failed, the share that the judge failed."""
    intervals: AgreementIntervals


class ConfusionMatrix(Reply):
    """The labelled turns, by what people and the judge said."""

    both_pass: int
    both_fail: int
    missed: int
    """People failed it, and the judge passed it."""
    false_alarms: int
    """People passed it, and the judge failed it."""


class BetweenPeople(Reply):
    """How well people agree with each other."""

    n: int
    """The turns that more than one person labelled."""
    agreement: Share
    kappa: Number | None
    """Null if everybody gave the same label to every turn."""


class UnscoredLabels(Reply):
    """The labelled turns that the figures leave out, by cause."""

    examples: int
    """The judge quotes them as its examples, and so knows their answers."""
    unjudged: int
    skipped: int
    errors: int


class Disagreement(Reply):
    """A turn on which the judge and people differ."""

    turn_id: str
    project: str
    label: PassOrFail
    verdict: PassOrFail
    reason: str
    """The judge's."""
    note: str | None
    """People's."""


class LengthBias(Reply):
    """Whether the judge favours longer answers more than people do."""

    finding: Annotated[str, one_of("longer", "shorter", "unclear")]
    difference: Number
    """Among answers that people graded alike, its pass rate on the longer half minus that on the shorter half."""
    low: Number
    high: Number
    labels: int


class Calibration(Agreement):
    """One version of a judge, compared with people's labels."""

    judge: str
    version: str
    confusion: ConfusionMatrix
    fit: bool | None
    """Whether it agrees with people well enough to use. Null while the labels are too few to tell."""
    warnings: list[str]
    between_people: BetweenPeople | None
    """Null until two people have labelled the same turn."""
    disputed: int
    """The turns on which people differ, and that nobody has settled."""
    needs_labels: bool
    """False for a code check that nobody has labelled for, since it applies an exact rule."""
    stand_ins: int
    """How many of `labels` are overall labels that stand in for the judge's own. They never decide `fit`."""
    listed: Agreement
    """The figures for the turns that `disagreements` may list."""
    held_out: Agreement
    """The figures for the other turns, which test whether a new wording works on turns that nobody tuned it to."""
    unscored: UnscoredLabels
    disagreements: list[Disagreement]
    length_bias: LengthBias | None
    """Null with fewer than 20 labels."""

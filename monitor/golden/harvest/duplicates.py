"""Groups wordings that differ only by typos. The wording that represents a group is called its leader.

Each wording joins an earlier, commoner one or leads a group of its own, so groups never chain from one meaning to
another. Leaders are kept in a trie of words, which a wording walks while it spends a small allowance of slips.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cache, lru_cache
from itertools import islice

from rapidfuzz.distance import OSA

from monitor.core.text.keywords import DIGIT, FILLERS, FUNCTION_WORD, Words, commonness, words_in

NEGATIONS = words_in(
    "no not never non nor cant dont wont didnt doesnt isnt wasnt arent hasnt havent off не нет ни ні немає без"
)
OPPOSED_PREFIXES = (
    *(("", prefix) for prefix in ("un", "de", "dis", "in", "im", "ir", "il", "re", "non", "не", "ні")),
    *(("in", "de"), ("in", "ex"), ("im", "ex"), ("en", "de"), ("on", "off"), ("up", "down")),
    *(("в", "вы"), ("в", "ви"), ("в", "от"), ("за", "от"), ("по", "от"), ("у", "при"), ("ув", "в"), ("вв", "в")),
)
# A slip may make another real word. It passes for a slip where that word is thirty times rarer in the
# language, or its wording this many times rarer in the traffic.
RARER_WORD, RARER_WORDING = 1.5, 4
LONGEST_WORD = 30
MOST_STEPS_PER_WORD = 20
FEWEST_AROUND_A_GAP = 2


def leaders_of(counts: Mapping[Words, int], scrubbed: Container[Words] = ()) -> dict[Words, Words]:
    """Map each wording to its group's commonest, best spelled one. The order of `counts` does not matter.

    The `scrubbed` wordings had a name removed, which may have been a mistyped word.
    """
    known = commonness()
    trie, leaders = _Trie(counts), {}
    for words in sorted(counts, key=lambda w: (-counts[w], sum(word not in known for word in w), w)):
        leader = trie.nearest(words, words in scrubbed)
        if leader is None:
            trie.root.add(leader := words)
        leaders[words] = leader
    return leaders


class _Node:
    """A node in a tree of leaders, for those that start with the same words. Its children are built on first use."""

    __slots__ = ("_children", "_depth", "_waiting", "commonest", "leader")

    def __init__(self, depth: int) -> None:
        self._depth = depth
        self._waiting: list[Words] = []
        self._children: dict[str, _Node] = {}
        self.leader: Words | None = None
        self.commonest: Words = ()

    def add(self, words: Words) -> None:
        """Add a leader. Call it for the commonest leaders first."""
        self.commonest = self.commonest or words
        if len(words) == self._depth:
            self.leader = words
        else:
            self._waiting.append(words)

    def children(self) -> dict[str, "_Node"]:
        for words in self._waiting:
            if words[self._depth] not in self._children:
                self._children[words[self._depth]] = _Node(self._depth + 1)
            self._children[words[self._depth]].add(words)
        self._waiting.clear()
        return self._children

    def after(self, first: str, second: str) -> "_Node | None":
        node = self if first in FILLERS else self.children().get(first)
        return node if node is None or second in FILLERS else node.children().get(second)


class _Trie:
    def __init__(self, counts: Mapping[Words, int]) -> None:
        self._counts = {(): 0, **counts}
        self.root = _Node(0)
        self._by_deletion: dict[str, list[str]] = defaultdict(list)
        for word in {word for words in counts for word in words}:
            for key in _deletions(word):
                self._by_deletion[key].append(word)
        self._near = cache(self._find_near)

    def _find_near(self, word: str) -> set[str]:
        return {other for key in _deletions(word) for other in self._by_deletion[key]} - {word}

    def nearest(self, words: Words, is_scrubbed: bool) -> Words | None:
        allowance, commoner = 2 + len(words) // 12, RARER_WORDING * self._counts[words]
        paths, found = [(self.root, 0, 0, False)], []
        for _ in range(MOST_STEPS_PER_WORD * (len(words) + 5)):
            if not paths:
                break
            node, at, slips, doubted = paths.pop()
            may_doubt = not doubted and self._counts[node.commonest] >= commoner
            if may_doubt and slips < allowance and len(words) >= FEWEST_AROUND_A_GAP:
                paths += [(child, at, slips + 1, True) for child in self._past_a_lost_word(node, commoner, is_scrubbed)]
            if at == len(words):
                if (leader := node.leader) and (not doubted or self._counts[leader] >= commoner):
                    found.append((doubted, slips, -self._counts[leader], leader))
                continue
            if slips < allowance:
                for child, taken, doubtful in self._typo_branches(node, words, at, may_doubt):
                    if not (doubtful or doubted) or self._counts[child.commonest] >= commoner:
                        paths.append((child, at + taken, slips + 1, doubted or doubtful))
            if same := node.children().get(words[at]):
                paths.append((same, at + 1, slips, doubted))
        return min(found)[-1] if found else None

    def _past_a_lost_word(self, node: _Node, commoner: int, is_scrubbed: bool) -> Iterator[_Node]:
        """Yield the child nodes that are reached by skipping a word that a typo may have removed from the wording.

        A typo can make any word look like a name, and a short one like a filler: "where i my order".
        """
        for word, child in islice(node.children().items(), MOST_STEPS_PER_WORD):
            if self._counts[child.commonest] < commoner:
                return
            if word.isalpha() and word not in NEGATIONS and (is_scrubbed or _doubt_as_filler(word) is not None):
                yield child

    def _typo_branches(self, node: _Node, words: Words, at: int, may_doubt: bool) -> Iterator[tuple[_Node, int, bool]]:
        """Yield each way to continue if this word is a typo.

        Each is the next node, the number of words used, and whether the word could be meant as written.
        """
        word, children = words[at], node.children()
        for other in sorted(children.keys() & self._near(word)):
            if (doubtful := _doubt(word, other)) is not None and (may_doubt or not doubtful):
                yield children[other], 1, doubtful
        if at + 1 < len(words) and word not in NEGATIONS:
            following = words[at + 1]
            if child := node if word + following in FILLERS else children.get(word + following):
                yield child, 2, False
            for first, second in (word[:-1], word[-1] + following), (word + following[0], following[1:]):
                if (first in children or first in FILLERS) and (child := node.after(first, second)):
                    yield child, 2, False
        for first, second in _possible_splits(word):
            if (first in children or first in FILLERS) and (child := node.after(first, second)):
                yield child, 1, False
        if (doubtful := _doubt_as_filler(word)) is not None and (may_doubt or not doubtful):
            yield node, 1, doubtful


def _deletions(word: str) -> set[str]:
    """Return the word, and each form of it with one letter deleted.

    Two words that are one edit apart share one of these forms, as do many that are two edits apart.
    """
    if len(word) > LONGEST_WORD or word.isdigit():
        return set()
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


@lru_cache(maxsize=100_000)
def _possible_splits(word: str) -> tuple[tuple[str, str], ...]:
    """Return the pairs of known words that this word could be, if a space was missed or mistyped."""
    known = commonness()
    if word in known or len(word) > LONGEST_WORD:
        return ()
    pairs = ((word[:at], word[at + gap :]) for at in range(1, len(word)) for gap in (0, 1))
    # The second kind took a letter from the word before, and left it looking like a filler: "an dall".
    leftovers = ((filler + word[0], word[1:]) for filler in ("a", "an", "the", "i"))
    return tuple((first, second) for first, second in (*pairs, *leftovers) if first in known and second in known)


@lru_cache(maxsize=100_000)
def _doubt_as_filler(word: str) -> bool | None:
    if word in NEGATIONS or DIGIT.search(word):
        return None
    near = [filler for filler in FILLERS if OSA.distance(word, filler, score_cutoff=1) <= 1]
    is_common = commonness().get(word, 0) > FUNCTION_WORD
    return len(word) == 1 or is_common or all(_both_plausible(word, filler) for filler in near) if near else None


@lru_cache(maxsize=200_000)
def _doubt(one: str, other: str) -> bool | None:
    """Return None if neither word is a typo of the other. Otherwise return whether both could be meant as written."""
    if DIGIT.findall(one) != DIGIT.findall(other) or _opposed(one, other) or _opposed(other, one):
        return None
    if OSA.distance(one, other, score_cutoff=1) > 1:
        both_known = one in commonness() and other in commonness()
        return None if both_known or min(len(one), len(other)) < 6 else False
    plausible = _both_plausible(one, other)
    if len(one) == len(other) == 1 or (plausible and (one in NEGATIONS) != (other in NEGATIONS)):
        return None
    return plausible


def _opposed(one: str, other: str) -> bool:
    return len(one) > 3 and any(one.startswith(a) and other == b + one[len(a) :] for a, b in OPPOSED_PREFIXES)


def _both_plausible(one: str, other: str) -> bool:
    known = commonness()
    short, long = sorted((one, other), key=len)
    if short not in known or long not in known or (len(short) > 2 and long == short + "s"):
        return False
    # Word lists hold every letter and most pairs, as initials and abbreviations.
    if len(short) < min(3, len(long)) and known[short] < FUNCTION_WORD:
        return False
    return abs(known[one] - known[other]) < RARER_WORD or min(known[one], known[other]) > 5

"""The numbers that describe each block to the model: its own, and those of its surroundings."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import mul

from fyke.content.article.hints import PageHints
from fyke.content.article.outline import Outline
from fyke.content.article.vocabulary import PARTS, Vocabulary, label_words, page_words

Row = tuple[float, ...]

_KINDS = {
    **dict.fromkeys(("p", "blockquote", "pre"), 1.0),
    **dict.fromkeys(("td", "th", "dd", "dt"), 2.0),
    "li": 3.0,
    **dict.fromkeys(("h4", "h5", "h6", "summary"), 4.0),
    "h3": 5.0,
    "h2": 6.0,
    "h1": 7.0,
    **dict.fromkeys(("button", "label"), -1.0),
    **dict.fromkeys(("figcaption", "figure"), -2.0),
}
_HEADING = _KINDS["h6"]
_ENDINGS = {**dict.fromkeys('.!?。！？”"', 1.0), "…": 2.0}


class Features:
    """Describes the blocks of one page. Names and words are scored by the model's vocabulary."""

    def __init__(
        self,
        outline: Outline,
        hints: PageHints,
        vocabulary: Vocabulary,
    ) -> None:
        blocks, boxes = outline.blocks, outline.boxes
        self._outline = outline
        # In bytes, so that a Chinese sentence weighs about as much as an English one.
        self._texts = [block.text for block in blocks]
        self.sizes = sizes = [
            float(len(text if text.isascii() else text.encode(errors="replace")))
            for text in self._texts
        ]
        self._size_sums = _sums(sizes)
        self._link_sums = _sums(map(mul, sizes, [block.linked for block in blocks]))
        self._title = next((box.start for box in boxes if box.tag == "h1"), -1)
        labels = {box.label for box in boxes}
        names = label_words(labels)
        kinds = vocabulary.score_kinds(page_words(names, hints.url))
        self._names = dict(zip(labels, vocabulary.read_names(names), strict=True))
        self._paths = self._describe_paths(tuple(map(float, (*hints.signs, *kinds))))
        self._find_groups()
        self.own = self._describe_blocks(hints, vocabulary)

    def _describe_paths(self, page: Row) -> list[tuple[Row, Row]]:
        """For each box, what the names from the root down to it say, and the parts it is in.

        The numbers of the whole page follow those of the parts.
        """
        paths: list[tuple[Row, Row]] = [((0.0,) * 8, (0.0,) * len(PARTS) + page)]
        sums, names = self._size_sums, self._names
        for box in self._outline.boxes[1:]:
            (last, _, least, most, total, recent, depth, kind), shares = paths[box.parent]
            score, parts = names[box.label]
            if parts:
                changed = list(shares)
                # The size of the nearest such part: a wrapper of everything may be `has-sidebar`.
                for place in parts:
                    changed[place] = (sums[box.end] - sums[box.start]) / sums[-1]
                shares = tuple(changed)
            path = (
                score,
                last,
                score if score < least else least,
                score if score > most else most,
                total + score,
                recent * 0.7 + score,
                depth + 1.0,
                _KINDS.get(box.tag, kind),
            )
            paths.append((path, shares))
        return paths

    def _find_groups(self) -> None:
        """A group is a box of several blocks. Wrappers of the same blocks are one group."""
        boxes = self._outline.boxes
        # Each group's first block, end, and the group around it.
        self._groups = groups = [(0, boxes[0].end, 0)]
        group_of = [0]
        for box in boxes[1:]:
            around = group_of[box.parent]
            start, end, _ = groups[around]
            if 1 < box.end - box.start < end - start:
                groups.append((box.start, box.end, around))
                around = len(groups) - 1
            group_of.append(around)
        self._group_of = [group_of[block.box] for block in self._outline.blocks]

    def _describe_blocks(self, hints: PageHints, vocabulary: Vocabulary) -> list[Row]:
        blocks, boxes = self._outline.blocks, self._outline.boxes
        sums, title, paths, sizes = self._size_sums, self._title, self._paths, self.sizes
        # Blocks of one style are as deep, and have the same names on their box and its parent.
        numbers: dict[object, int] = {}
        styles: list[int] = []
        self._styles = styles
        for block in blocks:
            box = boxes[block.box]
            style = (box.tag, box.label[1], boxes[box.parent].label[1], paths[block.box][0][6])
            styles.append(numbers.setdefault(style, len(numbers)))
        counts = [0.0] * len(numbers)
        self._style_sizes = style_sizes = [0.0] * len(numbers)
        for number, size in zip(styles, sizes, strict=True):
            counts[number] += 1.0
            style_sizes[number] += size
        words = vocabulary.score_texts(self._texts)
        self._word_sums = _sums(map(mul, words, sizes))
        heading, summary, total = 0, hints.summary, sums[-1]
        seen: set[str] = set()
        rows: list[Row] = []
        for place, block in enumerate(blocks):
            text, number = block.text, styles[place]
            path, shares = paths[block.box]
            if path[7] >= _HEADING:
                heading = place
            row = (
                sizes[place],
                block.linked,
                words[place],
                2.0 if text[-3:] == "..." else _ENDINGS.get(text[-1], 0.0),
                text.count(","),
                len(block.nodes),
                1.0 if text in seen else 0.0,
                1.0 if len(text) > 40 and text[:30] in summary else 0.0,
                words[heading],
                place - heading,
                sums[place] / total,
                place - title if title >= 0 else 5000.0,
                counts[number],
                style_sizes[number] / total,
                style_sizes[number] / counts[number],
            )
            rows.append(row + path + shares)
            seen.add(text)
        return rows

    def in_context(self, chances: Sequence[float], places: Iterable[int]) -> list[Row]:
        """Rows for some blocks, given each block's chance of being content by the stage before."""
        sizes, size_sums, link_sums = self.sizes, self._size_sums, self._link_sums
        word_sums, title, own, styles = self._word_sums, self._title, self.own, self._styles
        masses = list(map(mul, chances, sizes))
        mass_sums, chance_sums = _sums(masses), _sums(chances)
        mass = mass_sums[-1] + 1e-6
        style_masses = [0.0] * len(self._style_sizes)
        for style, each in zip(styles, masses, strict=True):
            style_masses[style] += each

        # Each group's own numbers; those of the nearest that is a section, and of the nearest
        # that has most of the content.
        described: list[tuple[Row, Row, Row, int]] = []
        for start, end, around in self._groups:
            size = size_sums[end] - size_sums[start]
            inside = mass_sums[end] - mass_sums[start]
            row = (
                inside / size,
                inside / mass,
                (link_sums[end] - link_sums[start]) / size,
                size,
                end - start,
                (word_sums[end] - word_sums[start]) / size,
                chances[start],
                own[start][2],
                start <= title < end,
            )
            if not described or inside > 0.6 * mass:
                described.append((row, row, row, 0))
            else:
                _, section, core, steps = described[around]
                # The section is the largest group that is no more than a branch of the core.
                described.append((row, section if steps else row, core, steps + 1))

        count = len(sizes)
        before, after = _fading(chances, sizes), _fading(chances[::-1], sizes[::-1])[::-1]
        padded = [0.0, 0.0, *chances, 0.0, 0.0]
        groups, group_of, style_sizes = self._groups, self._group_of, self._style_sizes
        at_title = mass_sums[max(title, 0)]
        rows: list[Row] = []
        for place in places:
            group = group_of[place]
            near, section, core, steps = described[group]
            outer = described[groups[group][2]][0]
            style = styles[place]
            low, high = place - 6 if place > 6 else 0, place + 7 if place + 7 < count else count
            previous, following = own[place - 1], own[(place + 1) % count]
            rows.append(
                (
                    *own[place],
                    *padded[place : place + 5],
                    before[place],
                    after[place],
                    (chance_sums[place] - chance_sums[low]) / 6,
                    (chance_sums[high] - chance_sums[place + 1]) / 6,
                    *previous[:3],
                    *following[:3],
                    mass_sums[place] / mass,
                    (mass_sums[place] - at_title) / mass,
                    style_masses[style] / style_sizes[style],
                    style_masses[style] / mass,
                    place - groups[group][0],
                    steps,
                    *near,
                    *outer[:6],
                    *section,
                    *core[:3],
                    core[8],
                )
            )
        return rows


def _sums(values: Iterable[float]) -> list[float]:
    return list(accumulate(values, initial=0.0))


def _fading(chances: Sequence[float], sizes: Sequence[float]) -> list[float]:
    """For each block, the mean chance of the text before it, in which near text counts most."""
    means, mean = [], 0.0
    for chance, size in zip(chances, sizes, strict=True):
        means.append(mean)
        mean += (chance - mean) * size / (size + 200)
    return means

"""The table and the plot, from measured values by the rows' names."""

from pathlib import Path

from rows import ROWS, Row


def gain_over_o2(row: Row, value: float) -> float | None:
    if row.o2 is None or row.unit == "%":
        return None
    return value / row.o2 if row.more_is_better else row.o2 / value


def figure(value: float | None) -> str:
    return "" if value is None else f"{float(f'{value:.3g}'):g}"


def verdict(row: Row, value: float) -> str:
    if row.target is None:
        return ""
    met = value >= row.target if row.more_is_better else value <= row.target
    return "yes" if met and value >= (row.least or 0) else "**no**"


def table(values: dict[str, float]) -> str:
    lines = [
        "| measure | unit | tpcgpu | O2 | times better | floor | times the floor | target | met |",
        "|---|---|--:|--:|--:|--:|--:|--:|---|",
    ]
    for row in (row for row in ROWS if row.name in values):
        value = values[row.name]
        figures = (
            value,
            row.o2,
            gain_over_o2(row, value),
            row.floor,
            row.floor and value / row.floor,
        )
        target = " to ".join(figure(end) for end in (row.least, row.target) if end is not None)
        cells = [row.title, row.unit, *map(figure, figures), target, verdict(row, value)]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def plot(values: dict[str, float], devices: dict[str, str], path: Path) -> None:
    from matplotlib.figure import Figure  # only plots need it

    panels = [
        (
            f"{devices.get('gpu')}: time in ms (shorter is better)",
            [r for r in ROWS if r.unit == "ms"],
        ),
        (
            "One CPU thread: million records/s (longer is better)",
            [r for r in ROWS if r.unit.endswith("/s")],
        ),
    ]
    panels = [
        (title, shown)
        for title, rows in panels
        if (shown := [r for r in rows if r.name in values and r.o2])
    ]
    if not panels:
        raise ValueError("none of the measured rows has a figure of O2 to be plotted against")
    heights = [len(rows) + 1 for _, rows in panels]
    page = Figure(figsize=(8, 0.4 + 0.5 * sum(heights)), layout="constrained")
    grid = page.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (title, rows) in zip(grid[:, 0], panels, strict=True):
        places = range(len(rows))
        ours = axes.barh(
            [p - 0.2 for p in places],
            [values[r.name] for r in rows],
            0.4,
            color="#1565c0",
            label="tpcgpu",
        )
        theirs = axes.barh(
            [p + 0.2 for p in places], [r.o2 for r in rows], 0.4, color="#b0b0b0", label="ALICE O2"
        )
        labels = [
            f"{figure(values[r.name])}  ({gain_over_o2(r, values[r.name]):.1f} times as fast)"
            for r in rows
        ]
        axes.bar_label(ours, labels, padding=4, fontsize=9)
        axes.bar_label(theirs, [figure(r.o2) for r in rows], padding=4, fontsize=9)
        axes.set_yticks(places, [r.title.removesuffix(", one thread") for r in rows])
        axes.set_title(title, loc="left", fontsize=11)
        axes.margins(x=0.45)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    grid[0, 0].legend(loc="lower right", frameon=False)
    page.savefig(path, dpi=130, metadata={"Date": None} if path.suffix == ".svg" else None)

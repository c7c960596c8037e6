"""One HTML file with the verdict, tables and figures of a run, a session or other chains."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from core.diagnostics.summary import Summary
from core.diagnostics.table import as_html
from core.diagnostics.text import listed, printable
from core.errors import InputError
from core.figures import Subject, figure
from core.figures.studies import replicates_figure, sweep_figure
from core.figures.subject import subject_of
from core.formats.samples import DIVERGING, Samples, chains_summary
from core.results.comparison import comparison
from core.results.disagreement import disagreements
from core.results.record import RunRecord
from core.results.studies import StudyRecord, SweepRecord, study_table
from core.results.summary import evidence_label, run_summary

CAPTIONS = {
    "corner": "Each parameter's marginal, and the credible regions of each pair.",
    "trace": "Each chain's path. Chains that mix well overlap and look like noise.",
    "acf": "How long the chains remember. The sooner a curve reaches zero, the better.",
    "tuning": "Acceptance rate, step size and mean squared jump over the course of the run.",
}
SWEEP_CAPTION = "ESJD is the mean squared jump of a step: higher is better. A lower IACT is better."
REPLICATES_CAPTION = "The chains' means should follow the solid curve, whose variance includes τ."
SUMMARY_KEY = (
    "Quote the mean with its sd, or the interval from 5% to 95%. The mcse is only the Monte Carlo "
    "error of that mean. ESS is the number of independent draws that would be as informative, and "
    "R-hat nears 1 as the chains agree. IACT is the number of steps that are worth one such draw."
)
COMPARISON_KEY = (
    "ESS/1k is the effective draws of the slowest parameter per 1,000 evaluations, warm-up "
    "included. ESJD is the mean squared jump of a step. Off exact is the largest gap between a "
    "marginal's distribution function and the true one, where that is known."
)


def write_samples_report(samples: Samples, path: Path) -> None:
    if samples.run:
        write_report({samples.run.method: samples.run}, path)
    else:
        subject = Subject(samples.draws, samples.names, samples.labels, weights=samples.weights)
        subject = replace(subject, diverging=samples.stats.get(DIVERGING))
        parts = _draws(chains_summary(samples), subject)
        path.write_text(page(f"MCMC report: {samples.kind}", parts), encoding="utf-8")


def write_report(records: Mapping[str, RunRecord | StudyRecord], path: Path) -> None:
    runs = {label: each for label, each in records.items() if isinstance(each, RunRecord)}
    conflicts = disagreements(runs)
    summaries = {label: run_summary(record, conflicts[label]) for label, record in runs.items()}
    sweeps = [each for each in records.values() if isinstance(each, SweepRecord)]

    parts = []
    if len(records) > 1:
        links = (f'<a href="#part-{i}">{text(label)}</a>' for i, label in enumerate(records))
        parts.append(f"<p>{' · '.join(links)}</p>")
    if len(runs) > 1:
        table = comparison(runs, {label: each.verdict for label, each in summaries.items()})
        parts += ["<h2>Comparison</h2>", scrolling(table._repr_html_()), note(COMPARISON_KEY)]
    if len(sweeps) > 1:
        parts += ["<h2>Sweeps</h2>", picture(partial(sweep_figure, sweeps), SWEEP_CAPTION)]
    for index, (label, record) in enumerate(records.items()):
        parts.append(f'<h2 id="part-{index}">{text(label)}</h2>')
        parts += _run(record, summaries[label]) if isinstance(record, RunRecord) else _study(record)
    titles = dict.fromkeys(record.target.title for record in records.values())
    path.write_text(page(f"MCMC report: {listed(titles)}", parts), encoding="utf-8")


def _run(record: RunRecord, summary: Summary) -> Iterator[str]:
    yield from _draws(summary, replace(subject_of(record), title=""))
    if summary.relabelled is not None:
        subject = replace(subject_of(record, in_one_labelling=True), title="")
        yield picture(partial(figure, "corner", subject), "The same draws in one labelling.")
    yield "<h3>How it was run</h3>"
    yield facts(_facts(record))


def _draws(summary: Summary, subject: Subject) -> Iterator[str]:
    verdict = summary.verdict
    yield f'<div class="verdict{" ok" * verdict.ok}">{verdict._repr_html_()}</div>'
    yield scrolling(as_html(*summary.printed()))
    yield note(SUMMARY_KEY)
    for kind, caption in CAPTIONS.items():
        if subject.weights is None or kind == "corner":
            yield picture(partial(figure, kind, subject), caption)


def _study(record: StudyRecord) -> Iterator[str]:
    if isinstance(record, SweepRecord):
        yield picture(partial(sweep_figure, [record]), SWEEP_CAPTION)
    else:
        yield picture(partial(replicates_figure, record), REPLICATES_CAPTION)
    yield scrolling(study_table(record)._repr_html_())


def _facts(record: RunRecord) -> dict[str, str]:
    chains, length, _ = record.draws.shape
    options = {k: v for k, v in (record.target.builtin or {}).items() if k not in ("name", "dim")}
    found = {
        "Target": _with_settings(record.target.title, {"dim": len(record.target.free)} | options),
        "Method": _with_settings(record.method, record.settings),
        "Seed": str(record.plan["seed"]),
        "Draws": f"{chains:,} × {length:,}, thinned by {record.thin:,}",
        "Warm-up": f"{record.warmup_steps:,} steps a chain",
        "Cost": f"{record.evaluations:,} evaluations in {record.seconds:,.1f} s",
    }
    if record.steps:
        found |= {"Acceptance rate": f"{record.acceptance_rate:.3f}", "ESJD": f"{record.esjd:.3g}"}
    if evidence := record.findings.get("log_evidence"):
        label = evidence_label(record.findings).capitalize()
        found[label] = f"{evidence['value']:.3f} ± {evidence['error']:.3f}"
    return found | {"Versions": ", ".join(" ".join(each) for each in record.versions.items())}


def _with_settings(name: str, settings: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return f"an array of {' × '.join(map(str, value.shape))}"
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    given = [f"{key} = {shown(value)}" for key, value in settings.items() if value is not None]
    return ", ".join([name, *given])


# Pixels to the inch: sharp on a dense screen at the size that the page shows.
DPI, SHOWN_DPI = 150, 110
# Should a name ever slip through as markup, the browser would still run and fetch nothing.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 56rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.7rem; margin-bottom: 0 }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
.scroll { overflow-x: auto }
table { border-collapse: collapse; margin: .8rem 0; font-size: .9rem;
        font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #e4e4e4 }
td { white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.facts td { text-align: left; white-space: normal }
.facts th { font-weight: normal; color: #555 }
.verdict { padding: .1rem 1rem; margin: 1rem 0; border-left: 6px solid #d55e00;
           background: #fdf0e6 }
.verdict.ok { border-color: #009e73; background: #e8f6f1 }
figure { margin: 1.5rem 0; break-inside: avoid }
img { max-width: 100%; height: auto }
figcaption, .note { color: #555; font-size: .9rem }
"""


def text(words: str) -> str:
    return escape(printable(words))


def page(title: str, parts: Iterable[str]) -> str:
    head = [
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{text(title)}</title><style>{STYLE}</style></head>",
    ]
    return "\n".join([*head, f"<body><h1>{text(title)}</h1>", *parts, "</body></html>\n"])


def note(words: str) -> str:
    return f'<p class="note">{escape(words)}</p>'


def scrolling(table: str) -> str:
    return f'<div class="scroll">{table}</div>'


def facts(values: Mapping[str, str]) -> str:
    rows = (f"<tr><th>{text(key)}</th><td>{text(value)}</td></tr>" for key, value in values.items())
    return f'<table class="facts">{"".join(rows)}</table>'


def picture(draw: Callable[[], Figure], caption: str) -> str:
    """Nothing, if there is too little to draw. The verdict says why."""
    image = io.BytesIO()
    try:
        with warnings.catch_warnings():
            # The tables still show a name that the font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = draw()
            figure.savefig(image, format="png", dpi=DPI)
    except InputError:
        return ""
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    width, words = round(SHOWN_DPI * figure.get_figwidth()), text(caption)
    return (
        f'<figure><img width="{width}" alt="{words}" src="{source}">'
        f"<figcaption>{words}</figcaption></figure>"
    )

"""Reasons and notes as the window gives them, with its own controls in place of Python's."""

import re

NEGLIGIBLE = "too few to matter"

_REWRITES = {
    r"raise max_evaluations to go on|raise max_time to go on": "press Continue to go on",
    r"Extend it by about (.+) evaluations\.": r"Press Continue, for about \1 more evaluations.",
    r"Raise the cap\.": "Press Continue.",
    r"Run for much longer": "Press Continue several times",
    r"Run for longer": "Press Continue",
    r"Run about (.+) times as long\.": r"It needs about \1 times the length: Continue doubles it.",
    r"Buy a longer search[:,] Auto\(search=[\d_]+\)": "Narrow the bounds",
    r"Run again with start=run\.best, to search from there": "Set start, under More, to that mode",
    r", as search=False asked": ", since search is not ticked",
    r" with a burn-in: burn_in=(\d+) in Python.*": r": drag the burn-in on the trace to \1.",
    r", whose draws are run\.relabelled": "",
    r" See summary\.probabilities\.": "",
    r"\b(workers|chains)=(\d+)": r"\2 \1, under More,",
    r"run Tempering\(learn=False\)": "untick learn",
    r'extend the run with method="auto"': "press Make exact",
    r'Use the method "auto"': "Press Make exact",
    r"Extending the run does": "Continue does",
}


def for_window(text: str) -> str:
    """Empty if it is not worth the room."""
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return "" if text.endswith(f"{NEGLIGIBLE}.") else text

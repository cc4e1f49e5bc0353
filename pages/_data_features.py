"""The Data page's questions about the other columns."""

from typing import Any

import pandas as pd
import streamlit as st

from _data_form import Form
from _data_state import choose, choose_several, recall
from _widgets import show_table
from liftscope.data.describe import columns_left_out
from liftscope.data.suggest import sensitive_columns, suggest_cluster
from liftscope.present.escape import markdown
from liftscope.present.numbers import counted, listed

MOST_NAMED = 3


def ask_features(form: Form, *, treatment: str, control: Any, outcome: str) -> dict[str, Any]:
    roles = {"treatment": treatment, "control": control, "outcome": outcome}
    names = [name for name in form.table.columns if name not in (treatment, outcome)]
    reasons = dict(recall((form.table_key, *roles.values()), lambda: columns_left_out(form.table, **roles)))
    cluster = recall((form.table_key, "cluster", treatment), lambda: suggest_cluster(form.table, treatment))
    if cluster is not None:
        reasons.setdefault(cluster, "Each of its groups got one arm as a whole, so it is the cluster.")
    likely = form.default("features", [name for name in names if name not in reasons], treatment=treatment)
    if form.default("outcome", outcome) != outcome:
        likely = [name for name in likely if name not in reasons]
    features = choose_several(
        "What was known before treatment?",
        names,
        likely,
        form.key("features", treatment, outcome, *reasons),
        help="Take out anything measured afterwards: adjusting for it would hide or invent an effect.",
    )
    for name in [name for name in features if name in reasons][:MOST_NAMED]:
        st.warning(markdown(f"“{name}” may not belong here. {reasons[name]}"), icon=":material/warning:")
    left_out = {name: reason for name, reason in reasons.items() if name not in features}
    if len(left_out) > MOST_NAMED:
        with st.expander(f"{counted(len(left_out), 'column')} left out, and why", type="compact"):
            show_table(pd.DataFrame({"Column": list(left_out), "Why": list(left_out.values())}))
    elif left_out:
        st.caption(
            "  \n".join(markdown(f"Left out: “{name}”. {reason}") for name, reason in left_out.items())
        )
    return {
        "features": features,
        **_ask_more(form, names, features, form.default("cluster", cluster, treatment=treatment)),
    }


def _ask_more(form: Form, names: list[str], features: list[str], cluster: Any) -> dict[str, Any]:
    sensitive = form.default(
        "barred", recall((form.table_key, "sensitive"), lambda: sensitive_columns(form.table))
    )
    summary, said = st.empty(), {}
    with st.expander("Id, cluster, and columns barred from targeting", type="compact"):
        first, second, third = st.columns([1, 1, 2])
        with first:
            said["id"] = _optional(
                "Id", names, form.suggested("id"), form.key("id"), "Names each row in what you export."
            )
        with second:
            said["cluster"] = _optional(
                "Cluster",
                names,
                cluster,
                form.key("cluster", cluster),
                "If whole teams, stores or households were given an arm, the column that names them.",
            )
        with third:
            barred = choose_several(
                "Barred from targeting",
                names,
                sensitive,
                form.key("barred"),
                placeholder="None",
                help="These still make the comparison fair, but never decide who is treated.",
            )
    said["barred"] = [name for name in barred if name in features]
    notes = [f"Treatment was given to whole groups of “{said['cluster']}”."] * (said["cluster"] is not None)
    if said["barred"]:
        notes.append(
            f"Adjusted for, but barred from targeting: {listed([f'“{name}”' for name in said['barred']])}."
        )
    if notes:
        summary.caption(markdown(" ".join(notes)))
    return said


def _optional(label: str, names: list[str], default: Any, name: str, help: str) -> Any:
    chosen = choose(
        label,
        ["", *names],
        default if default in names else "",
        name,
        format_func=lambda column: column or "(none)",
        help=help,
    )
    return chosen or None

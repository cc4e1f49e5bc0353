"""Start: upload a table, open a saved analysis, or go from a sample to its result."""

from typing import Any

import streamlit as st

import liftscope as ls
from liftscope.policy.term_choices import TermChoices
from liftscope.progress import Progress
from liftscope.simulate.samples import FOLDER, RAW_SAMPLES, SAMPLES, Sample
from liftscope.spec import Terms
from liftscope.study.inputs import Inputs
from ui.controls import take_uploads
from ui.fitting import is_busy, start_analysis, start_job
from ui.session import go, workspace

ICONS = {"email": ":material/mail:", "training": ":material/school:", "pilot": ":material/public:"}
ICONS |= {"exports": ":material/account_tree:", "staff": ":material/calendar_month:"}
space = workspace()


def run_sample(sample: Sample) -> None:
    draft = space.start_afresh()
    file = draft.inputs.add_bytes(sample.file, sample.path.read_bytes())
    spec = draft.spec.replace(table=file).with_arguments(**sample.roles)
    if sample.split_by:
        table = file.then("split_table", column=sample.split_by, target=sample.target)
        spec = spec.with_arguments(table=table, earlier="split", method="transfer", borrow=True)
    draft.adopt(spec)
    space.sample = sample, file.digest
    start_sample(sample)


def run_raw_sample(sample: Sample) -> None:
    draft, paths = space.start_afresh(), [FOLDER / name for name in (sample.file, *sample.beside)]
    draft.add_files([draft.inputs.add_bytes(path.name, path.read_bytes()) for path in paths])
    for role, value in sample.roles.items():
        draft.choose(role, value)
    start_sample(sample)


def start_sample(sample: Sample) -> None:
    terms = Terms(cost=sample.cost, value=sample.value, currency="€")
    space.terms = TermChoices.of(terms, (), space.draft.spec.roles.outcome)
    start_analysis(then="transfer" if sample.split_by else "effects")


def open_saved(name: str, data: bytes) -> None:
    def work(progress: Progress) -> None:
        progress(0.1, "Reading the file")
        inputs = Inputs()
        analysis = ls.load(inputs.open(inputs.add_bytes(name, data)))
        progress(1, "Done")
        with space.lock:
            space.open(analysis)

    start_job(f"Opening {name}", work, then="effects")


st.title("See who responds, and how sure you can be", anchor=False)
st.markdown(
    "Bring a table of people, with who got the campaign or the training and what happened next. "
    "Liftscope tells you whether it worked, for whom it works best, and whom to treat next time."
)

own, saved = st.columns([3, 2])
with own, st.card("Analyse your table", icon=":material/upload_file:"):
    st.caption("CSV, Excel, Parquet, Stata, SPSS or SAS. One table, or several exports as they come.")
    if files := take_uploads("Your table", key="start_files", several=True, label_visibility="collapsed"):
        if files[0][0].endswith(".liftscope"):
            open_saved(*files[0])
        else:
            with st.spinner("Reading"), space.lock:
                space.upload(files)
            go("data")
with saved, st.card("Open a saved analysis", icon=":material/folder_open:"):
    st.caption("A file saved from the Share page.")
    limits: dict[str, Any] = {"types": ["liftscope"], "disabled": is_busy()}
    for file in take_uploads("A saved analysis", key="start_saved", label_visibility="collapsed", **limits):
        open_saved(*file)

st.subheader("Or see it work on a sample", anchor=False)
cards = st.grid(len(SAMPLES), min_column_width=240)
for sample in (*SAMPLES.values(), *RAW_SAMPLES.values()):
    with cards, st.card(sample.title, icon=ICONS.get(sample.key)):
        st.markdown(sample.description)
        st.space("stretch")
        if st.button("Run this sample", key=f"sample_{sample.key}", type="primary", disabled=is_busy()):
            (run_raw_sample if sample.key in RAW_SAMPLES else run_sample)(sample)

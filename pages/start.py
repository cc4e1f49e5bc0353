"""Start: upload a table, open a saved analysis, or go from a sample to its result."""

import io

import streamlit as st

import liftscope as ls
from _fitting import is_busy, start_analysis, start_job
from _session import go, take_uploads, workspace
from _workspace import Earlier, Run, Upload
from liftscope.data.roles import Roles
from liftscope.present.methods import describe_settings
from liftscope.progress import Progress
from liftscope.simulate.samples import SAMPLES, Sample, true_effects

ICONS = {"email": ":material/mail:", "training": ":material/school:", "pilot": ":material/public:"}
space = workspace()


def run_sample(sample: Sample) -> None:
    table = ls.read_table(sample.path)
    space.set_uploads([Upload(sample.file, sample.path.read_bytes())])
    space.set_table(table, sample.file)
    space.roles = Roles(**sample.roles)
    space.truth = space.roles, true_effects(sample, table)
    space.settings["sample"], space.earlier = sample, None
    if sample.split_by is None:
        start_analysis(method="auto")
    else:
        target, studies = ls.split_table(table, sample.split_by, sample.target)
        space.earlier = Earlier(studies, target=target, target_name=str(sample.target))
        start_analysis(method="transfer", then="transfer")


def open_saved(saved: Upload) -> None:
    def work(progress: Progress) -> None:
        progress(0.1, "Reading the file")
        file = io.BytesIO(saved.data)
        file.name = saved.name
        analysis = ls.load(file)
        progress(1, "Done")
        label = describe_settings(analysis.result.settings)
        space.add_run(Run(next(space.numbers), label, saved.name, analysis, options={}, inputs=None))

    start_job(f"Opening {saved.name}", work, then="effects")


st.title("See who responds, and how sure you can be", anchor=False)
st.markdown(
    "Bring a table of people, with who got the campaign or the training and what happened next. "
    "Liftscope tells you whether it worked, for whom it works best, and whom to treat next time."
)

own, saved = st.columns([3, 2])
with own, st.card("Analyse your table", icon=":material/upload_file:"):
    st.caption("CSV, Excel or Parquet, with a row for each person. Several files can be combined.")
    if files := take_uploads("Your table", key="start_files", several=True, label_visibility="collapsed"):
        space.set_uploads(files)
        go("data")
with saved, st.card("Open a saved analysis", icon=":material/folder_open:"):
    st.caption("A file saved from the Share page.")
    for file in take_uploads(
        "A saved analysis",
        key="start_saved",
        types=["liftscope"],
        disabled=is_busy(),
        label_visibility="collapsed",
    ):
        open_saved(file)

st.subheader("Or see it work on a sample", anchor=False)
cards = st.grid(len(SAMPLES), min_column_width=240)
for sample in SAMPLES.values():
    with cards, st.card(sample.title, icon=ICONS.get(sample.key)):
        st.markdown(sample.description)
        st.space("stretch")
        if st.button("Run this sample", key=f"sample_{sample.key}", type="primary", disabled=is_busy()):
            run_sample(sample)

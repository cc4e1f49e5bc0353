import streamlit as st

from _session import go, take_uploads, workspace

st.title("See who responds, and how sure you can be", anchor=False)
if files := take_uploads("Your table", key="start_files", several=True):
    workspace().set_uploads(files)
    go("data")

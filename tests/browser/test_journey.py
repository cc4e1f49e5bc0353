"""From an upload to every chart, under names that would each like to be interpreted."""

from playwright.sync_api import expect

from liftscope.simulate import trial

ARM, OTHER_ARM = "<b>Gold</b> $1 to $2", "**Silver** :smile:"
OUTCOME, DRIVER, OTHER_COLUMN = "outcome _a_ [b](/c)", "![x](/x.png) <i>y</i>", "=1+1 & `z`"
CHARTS = {
    "Overlap": [f"{ARM} ("],
    "Balance": [DRIVER, OTHER_COLUMN],
    "Adjustment": [f"Effect on {OUTCOME}"],
    "Held-out test": [f"Measured against predicted effect of “{ARM}”", "(Qini curve)"],
    "Placebo and hidden causes": ["(robustness value)"],
}


def see_in_a_chart(tab, text):
    expect(tab.page.locator(".main-svg text").filter(has_text=text).first).to_be_visible()
    assert tab.page.locator("p img, .katex, .main-svg a").count() == 0


def open_view(tab, name):
    tab.page.get_by_role("tab", name=name).click()


def test_an_upload_is_fitted_drawn_as_typed_and_kept_over_a_reload(tab, new_tab, tmp_path):
    study = trial(900, columns=3, arms=["control", ARM, OTHER_ARM], effect="linear", confounding=0.15)
    names = {"arm": "treatment", "outcome": OUTCOME, "x1": DRIVER, "x2": OTHER_COLUMN}
    study.table.rename(columns=names).to_csv(tmp_path / "spring.csv", index=False)
    tab.upload(tmp_path / "spring.csv")
    tab.see("Confirm and analyse").go("Model").page.get_by_text("T-learner", exact=True).click()
    tab.see("Built on (base learner)").page.get_by_role("button", name="Run the analysis").click()
    tab.see("A closer look").page.get_by_role("radio", name=ARM).click()

    headline = f"“{ARM}” raised “{OUTCOME}” by"
    tab.see(headline).see(f"most clearly with “{DRIVER}”")
    see_in_a_chart(tab, f"Effect of “{ARM}” for each person (CATE)")
    see_in_a_chart(tab, f"Effect of “{ARM}” by “{DRIVER}”")
    assert set(tab.page.locator(".modebar-btn").evaluate_all("all => all.map(one => one.ariaLabel)")) <= {
        "Download plot as a PNG",
        "Fullscreen",
    }
    with tab.page.expect_download() as image:
        tab.page.get_by_label("Download plot as a PNG").first.click()
    assert image.value.path().read_bytes().startswith(b"\x89PNG")
    open_view(tab, "All treatments")
    see_in_a_chart(tab, OTHER_ARM)

    tab.page.reload()
    tab.see(headline).go("Trust")
    for name, texts in CHARTS.items():
        open_view(tab, name)
        for text in texts:
            see_in_a_chart(tab, text)

    new_tab().visit(f"effects?w={tab.key}").see(headline)
    new_tab().visit("effects").see("There is no data yet")

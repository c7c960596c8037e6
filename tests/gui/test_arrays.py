"""A model with arrays and integers in the window."""

from mcmc_gui.worker.requests import Tab

WORDS = "shapes = {'w': 3}; simplex = ['w']; integer = ['k']; bounds = {'k': (0, 2)}"


def test_elements_have_rows_and_an_integer_has_a_bin_for_each_value(user, write_model):
    user.drop(write_model("return -x[0] + 3 * x[0] * x[1]", names=("k", "w"), top=WORDS))
    user.wait_until_idle()
    user.choose(methods=["adaptive"])
    user.run()
    user.wait_until_idle()
    corner = user.tab(Tab.RESULTS).corner
    rows = user.window.results.parameters.table.rows
    assert {row.name for row in rows} == {"k", "w[0]", "w[1]", "w[2]"}
    assert corner.shown[0].histograms[0].x.tolist() == [-0.5, 0.5, 1.5, 2.5]

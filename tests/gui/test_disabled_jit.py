def test_the_window_says_why_it_cannot_sample(launch, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    user = launch()
    user.run()
    user.wait(user.window.error_banner.isVisible)
    assert user.window.error_banner.text.startswith("NUMBA_DISABLE_JIT is set")

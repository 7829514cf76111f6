import pytest

from lindley.reporting import render_page

pytestmark = pytest.mark.extra

REPORTS = {
    "words": ["words_run"],
    "awkward": ["awkward_run"],
    "merged": ["sweep_run", "awkward_run", "simulate_run"],
}


@pytest.mark.parametrize("kind", REPORTS)
def test_a_report_opens_offline_in_a_wide_and_a_narrow_window(kind, browser, request, tmp_path):
    file = tmp_path / "report.html"
    file.write_bytes(render_page(list(map(request.getfixturevalue, REPORTS[kind]))).encode())
    for width in (1280, 360):
        complaints, requested = [], []
        with browser.new_page(viewport={"width": width, "height": 800}) as page:
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda each, kept=complaints: kept.append(each))
            page.on("request", lambda each, kept=requested: kept.append(each.url))
            page.goto(file.as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            images = page.evaluate("[...document.images].map(each => each.naturalWidth)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator(".finding").first.is_visible()
        assert len(images) >= 2
        assert all(images)
        assert complaints == []
        assert requested == [file.as_uri()]

import pytest

from ndsviz.cli import main
from ndsviz.present import site


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A site on few rows, with every other stop. The benchmarks build the whole default one."""
    path = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(site, "_STRIDES", (4, 2))
        patch.setattr(site, "BUDGETS", dict.fromkeys(site.BUDGETS, 1e9))
        assert main(["site", "--rows=5000", "--repeats=2", "-o", str(path)]) == 0
    return path


@pytest.fixture
def reader(browser, folder):
    """Opens a file of the site from disk, with no network. An error or a request for anything else fails the test."""
    pages, trouble = [], []

    def arrive(link, width=1280, height=720, **options):
        pages.append(page := browser.new_page(viewport={"width": width, "height": height}, offline=True, **options))
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request.url))
        page.goto(link if ":" in link.partition("?")[0] else f"{folder.as_uri()}/{link}")
        return page

    yield arrive
    for page in pages:
        page.close()
    assert not trouble

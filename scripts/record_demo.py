"""Record docs/overview.gif, the Overview while its ratio is dragged: `python -m scripts.record_demo`."""

import io

from PIL import Image

from benchmarks.browser import ROOT, chromium, new_page, served

WIDTH, HEIGHT = 1280, 720


def record() -> list[Image.Image]:
    with served() as server, chromium() as browser:
        page = new_page(browser)
        page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
        page.goto(server.url + "/?data=risk&rows=500000&ratio=1")
        page.wait_for_function("window.ndsvizFrames?.size >= 48")
        box, pictures = page.get_by_role("slider", name="Downsampling ratio").bounding_box(), []
        assert box
        for step in range(17):
            page.mouse.move(box["x"] + 9 + (box["width"] - 18) * step / 19, box["y"] + box["height"] / 2)
            if not step:
                page.mouse.down()
            page.wait_for_timeout(100)
            pictures.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB").crop((0, 56, WIDTH, HEIGHT)))
    return pictures


if __name__ == "__main__":
    recorded = record()
    palette = recorded[len(recorded) // 2].quantize(96, Image.Quantize.FASTOCTREE)
    frames = [each.quantize(palette=palette, dither=Image.Dither.NONE) for each in [*recorded, *recorded[-2:0:-1]]]
    pauses = [900 if at in (0, len(recorded) - 1) else 160 for at in range(len(frames))]
    frames[0].save(ROOT / "docs" / "overview.gif", save_all=True, append_images=frames[1:], duration=pauses, loop=0)

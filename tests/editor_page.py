"""The editor's page, as a user works it."""

import pytest
from playwright.sync_api import expect

PATIENCE_MS = 60_000


class Editor:
    """One tab."""

    def __init__(self, page):
        self.page = page

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).filter(visible=True)

    def control(self, name, within="#controls"):
        return self.page.locator(within).get_by_role("group", name=name, exact=True)

    def number(self, name):
        return float(self.control(name).get_by_role("spinbutton").input_value())

    def type(self, name, value):
        box = self.control(name).get_by_role("spinbutton")
        box.fill(str(value))
        box.press("Enter")

    def open_seed(self, seed):
        self.page.get_by_label("Seed", exact=True).fill(str(seed))
        self.button("Open seed").click()
        self.shows(f"seed {seed}")

    def open_file(self, path):
        expect(self.page.locator("#open")).to_be_visible()
        self.page.locator("#quality").select_option("fast", force=True)
        self.page.locator("#open-file").set_input_files(path)

    def shows(self, *steps, current=-1):
        """Wait until the strip has these steps, and the full picture is on the stage."""
        expect(self.page.locator("#steps .caption")).to_have_text(list(steps))
        expect(self.page.locator("#steps .tile").nth(current)).to_have_attribute("aria-current", "step")
        self.settle()
        expect(self.page.locator("#canvas")).to_have_attribute("data-showing", "full")

    def settle(self):
        expect(self.page.locator("#editor")).to_have_attribute("aria-busy", "false")

    def colour(self, x, y):
        """Of the stage, at these shares of its width and height."""
        read = "(c, [x, y]) => [...c.getContext('2d').getImageData(x * c.width, y * c.height, 1, 1).data]"
        return self.page.locator("#canvas").evaluate(read, [x, y])[:3]

    def place(self, x, y):
        """On the page, of these shares of the stage's width and height."""
        box = self.page.locator("#canvas").bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()

    def download(self, name, folder):
        with self.page.expect_download() as waiting:
            self.button(name).click()
        waiting.value.save_as(path := folder / waiting.value.suggested_filename)
        return path


class FirefoxEditor(Editor):
    """Playwright hears of no download that a script starts in Firefox, so this watches their folder."""

    def __init__(self, page, downloads):
        super().__init__(page)
        self.downloads = downloads

    def download(self, name, folder):
        self.button(name).click()
        for _ in range(PATIENCE_MS // 100):
            self.page.wait_for_timeout(100)
            files = list(self.downloads.iterdir())
            if len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size:
                return files[0].rename(folder / files[0].name)
        pytest.fail("nothing was downloaded")


def top_band(picture):
    return pixel(picture.render(), 32, 3)


def pixel(image, x, y):
    """As near as the stage's JPEG comes."""
    return pytest.approx(image.getpixel((x, y)), abs=4)

"""The console in a browser, worked as a user would."""

from playwright.sync_api import expect

from tests.faces import encode, photo
from tests.server import enrol

ON_CAMERA = (5, 7)

# A camera whose picture a test chooses, with `camera.show(jpeg in base64)`.
CANVAS_CAMERA = """{
  const canvas = Object.assign(document.createElement("canvas"), {width: 640, height: 480});
  const image = new Image();
  window.camera = {streams: [], plugged: true};
  camera.show = (jpeg) => {
    localStorage.picture = jpeg;
    image.src = URL.createObjectURL(new Blob([Uint8Array.from(atob(jpeg), (c) => c.charCodeAt())]));
  };
  if (localStorage.picture) camera.show(localStorage.picture);
  setInterval(() => canvas.getContext("2d").drawImage(image, 0, 0), 100);
  navigator.mediaDevices.getUserMedia = async () => {
    if (!camera.plugged) throw new DOMException("", "NotFoundError");
    return camera.streams[camera.streams.push(canvas.captureStream()) - 1];
  };
}"""

REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) => {
  throw new Error(`${event.violatedDirective} blocked ${event.blockedURI}`);
})"""


class Console:
    def __init__(self, page, url):
        self.page = page
        self.dialog = page.get_by_role("dialog")
        self.faults = []
        """Script errors, breaches of the security policy, and requests to anywhere else."""
        page.add_init_script(REPORT_VIOLATIONS)
        page.on("pageerror", lambda error: self.faults.append(error.message))
        own = (f"{url}/", f"blob:{url}/")
        page.on("request", lambda sent: sent.url.startswith(own) or self.faults.append(sent.url))

    def sign_in(self, key, remember=False):
        self.page.get_by_label("Key").fill(key)
        self.page.get_by_label("Stay signed in").set_checked(remember)
        self.press("Open the console")
        expect(self.page.get_by_role("button", name="Sign out")).to_be_visible()

    def go(self, screen):
        self.page.get_by_role("navigation").get_by_role("link", name=screen).click()
        self.expect_heading(screen)

    def expect_heading(self, text):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(text)

    def expect_text(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def expect_all(self, selector, texts):
        expect(self.page.locator(selector)).to_have_text(texts)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def confirm(self, action):
        self.dialog.get_by_role("button", name=action, exact=True).click()

    def answer(self, name):
        """Type a name into the open dialog, and press Enter."""
        self.dialog.get_by_label("Name").fill(name)
        self.page.keyboard.press("Enter")

    def choose(self, button, files):
        """Press a button that opens the file picker. `files` is a folder, or bytes by name."""
        if isinstance(files, dict):
            files = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(files)

    def drop(self, *paths):
        """Drag files or folders from the desktop on to the page."""
        browser = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            browser.send(
                "Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data}
            )


def portrait(person, number):
    return encode(photo(person, number))


def add(client, label, person, numbers=(1, 2, 3, 4)):
    enrol(client, label, *(portrait(person, number) for number in numbers)).raise_for_status()


def people(client):
    """How many faces the server has for each label."""
    listed = client.get("/people", params={"limit": 1000}).json()["people"]
    return {person["label"]: person["faces"] for person in listed}
